format_version: 1
id: seasons
domain: science
question: Why is it warmer in summer?
reference: >-
  The Earth's axis leans about 23 degrees and keeps its direction as the Earth goes round the Sun, so each
  hemisphere leans towards the Sun for half of the year. Its sunlight then falls more steeply and for more hours
  a day, and the ground gains more energy than it loses. Distance is not the cause: the orbit is nearly
  circular, and the two hemispheres have opposite seasons. The hottest weeks come after the longest day, because
  land and sea take time to warm.
units:
  - id: orbit
    concept: The shape of the Earth's orbit
    description: The yearly orbit is nearly circular, so our distance from the Sun varies by only about 3 percent and is smallest in January.
  - id: tilt
    concept: Axial tilt
    description: The axis leans about 23 degrees and keeps pointing at the same distant star, because a spinning body holds its direction like a gyroscope.
  - id: energy_balance
    concept: The energy balance of the ground
    description: Ground absorbs solar radiation and emits infrared, so its temperature climbs whenever gains exceed losses.
  - id: hemispheres
    concept: How the hemispheres face the Sun
    description: The north is tipped sunward in June and the south in December, so the two hemispheres have opposite seasons.
    requires: [orbit, tilt]
  - id: angle
    concept: The angle of sunlight
    description: Steep light puts more energy on each square metre, because a slanting beam is spread over a wider patch.
    requires: [tilt, energy_balance]
  - id: day_length
    concept: The length of the day
    description: Summer has more hours of daylight and shorter nights, so heating lasts longer and there is less time to cool.
    requires: [hemispheres]
  - id: atmosphere
    concept: The path of light through the atmosphere
    description: Low winter rays cross a thicker layer of air, so more of them are scattered before they arrive.
    requires: [angle]
  - id: solstices
    concept: Solstices and equinoxes
    description: A solstice marks the highest or lowest noon Sun of the year. At an equinox neither pole is favoured, so day and night are about equal everywhere.
    requires: [hemispheres]
  - id: latitude
    concept: The effect of latitude
    description: The tropics stay hot all year because the midday Sun there is always high, while polar regions swing between midnight sun and months of darkness.
    requires: [angle, day_length]
  - id: seasonal_lag
    concept: Seasonal lag
    description: The hottest weeks come a month or more after the solstice, because oceans and soil store heat and warm up slowly.
    requires: [energy_balance, solstices]
misconceptions:
  - id: distance
    unit: orbit
    belief: Summer comes when the Earth is closer to the Sun.
    correction: The Earth is closest in January, during northern winter, and the hemispheres have opposite seasons at one distance, so distance cannot be the cause.
  - id: same_season
    unit: hemispheres
    belief: The whole planet has summer at the same time.
    correction: When the north is tipped sunward the south is tipped away, so Australia has winter while Europe has summer.
  - id: rocking_axis
    unit: tilt
    belief: The Earth's axis rocks back and forth during the year.
    correction: The axis points at the Pole Star all year. The hemispheres take turns to lean towards the Sun only because the Earth moves round it.
