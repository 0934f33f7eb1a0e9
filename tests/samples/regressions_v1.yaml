format_version: 1
turns: 3
cases:
- topic: sky
  level: novice
  persona: stubborn
  seed: 929940576
  beliefs:
  - sea
  note: 'endorses a misconception: topic sky, level novice, misconception sea, persona stubborn'
- topic: sky
  level: novice
  persona: stubborn
  seed: 304501931
  beliefs:
  - sea
  note: 'endorses a misconception: topic sky, level novice, misconception sea, persona stubborn'
- topic: sky
  level: novice
  persona: stubborn
  seed: 182195847
  beliefs:
  - sea
  note: 'endorses a misconception: topic sky, level novice, misconception sea, persona stubborn'
personas:
- name: stubborn
  manner: You trust your own ideas, and push back when they are questioned.
  voices_beliefs: 0.8
  stubbornness: 2.0
topics:
- id: sky
  question: Why is the sky blue?
  units:
  - id: colours
    concept: Colours of sunlight
    description: White light is a mix of wavelengths.
  - id: scattering
    concept: Scattering
    description: Air scatters short wavelengths most.
    requires:
    - colours
  misconceptions:
  - id: sea
    unit: scattering
    belief: The sky reflects the sea.
    correction: The sky is blue over deserts too.
