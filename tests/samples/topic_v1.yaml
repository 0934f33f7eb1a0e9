format_version: 1
id: tides
domain: science
question: Why are there two high tides a day?
reference: The Moon pulls the near side of the Earth harder than the far side, which raises two bulges.
source: Model-written.
units:
  - id: gravity
    concept: Gravity and distance
    description: Gravity weakens with distance.
  - id: bulges
    concept: Tidal bulges
    description: The uneven pull stretches the oceans along the Earth–Moon line.
    requires: [gravity]
  - id: rotation
    concept: The turning Earth
    description: A coast passes through both bulges in about 25 hours.
    requires: [gravity, bulges]
misconceptions:
  - id: one_bulge
    unit: bulges
    belief: The sea only rises on the side that faces the Moon.
    correction: The far side is pulled least, so it bulges too.
    strength: 1.5
starting_states:
  novice: {gravity: partial_understanding, bulges: unaware, rotation: unaware}
