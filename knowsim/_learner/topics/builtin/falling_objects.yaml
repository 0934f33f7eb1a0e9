format_version: 1
id: falling_objects
domain: science
question: Why do a hammer and a feather land together on the Moon but not on Earth?
reference: >-
  Gravity pulls on a body in proportion to its mass, but the force needed for a given acceleration is also in
  proportion to mass, so everything in free fall accelerates alike. The Moon has gravity but almost no air, so
  the two land together. On Earth, drag grows with speed and area. It balances a feather's tiny weight almost
  at once, leaving it at a low terminal velocity, while it barely affects a hammer over a short drop.
units:
  - id: velocity
    concept: Velocity
    description: Velocity is speed with a direction, so it tells how many metres something covers each second and which way.
  - id: force
    concept: Forces
    description: A force is a push or pull measured in newtons. Opposing pushes offset each other, so only the net total matters.
  - id: mass
    concept: Mass
    description: Mass, in kilograms, measures how hard a body is to get moving. It belongs to the body itself, so it is unchanged by location.
  - id: acceleration
    concept: Acceleration
    description: Acceleration is the rate at which velocity changes, so a car cruising steadily along a straight road has none.
    requires: [velocity]
  - id: inertia
    concept: Newton's first law
    description: Without a net force, motion carries on unchanged. A sliding puck stops only because friction acts on it.
    requires: [force, velocity]
  - id: weight
    concept: Weight
    description: Weight is the gravitational pull on an object and is proportional to mass, so a hammer is tugged harder than a feather.
    requires: [force, mass]
  - id: second_law
    concept: Newton's second law
    description: Acceleration equals net force divided by mass, so a loaded trolley needs a bigger shove for the same effect.
    requires: [force, mass, acceleration]
  - id: free_fall
    concept: Free fall
    description: Doubling the mass doubles both pull and inertia, so they cancel. Everything dropped in a vacuum near Earth gains about 9.8 m/s every second.
    requires: [weight, second_law]
  - id: drag
    concept: Air resistance
    description: Drag opposes travel through air and grows with speed and area, because more molecules must be knocked aside.
    requires: [force, velocity]
  - id: terminal_velocity
    concept: Terminal velocity
    description: Once drag balances weight, descent stops getting faster. A feather reaches this limit almost at once because it is light and broad.
    requires: [drag, weight, inertia]
  - id: lunar_gravity
    concept: Gravity on the Moon
    description: Lunar gravity is about a sixth of ours, because the Moon is far less massive, so astronauts bounce but still come down.
    requires: [weight]
  - id: moon_drop
    concept: Dropping things on the Moon
    description: The Moon has almost no atmosphere, so nothing holds the feather back and both land together, as Apollo 15 showed.
    requires: [free_fall, drag, lunar_gravity]
misconceptions:
  - id: heavier_faster
    unit: free_fall
    belief: Gravity makes heavier things fall faster than lighter things.
    correction: A heavier body is pulled harder but is harder to accelerate by the same factor, so without air they fall alike.
  - id: no_moon_gravity
    unit: lunar_gravity
    belief: There is no gravity on the Moon because it has no air.
    correction: Gravity comes from mass and needs no air, which is why objects dropped on the Moon fall to its surface.
  - id: motion_needs_force
    unit: inertia
    belief: Something only keeps moving while a force keeps pushing it.
    correction: Everyday things slow down because of friction. A space probe coasts for years with its engine off.
