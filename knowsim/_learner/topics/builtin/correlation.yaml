format_version: 1
id: correlation
domain: statistics
question: Ice cream sales and drownings rise together. Does that mean one causes the other?
reference: >-
  No. A correlation says only that two variables move together. Here hot weather is a confounder, since it
  raises both ice cream sales and swimming. An association can also come from reverse causation, selection or
  chance. Comparing days of similar temperature removes most of this one, and a randomised experiment is the
  most direct test of a cause.
units:
  - id: association
    concept: Association between variables
    description: Two variables are associated when knowing one helps predict the other, so a scatter plot shows a pattern.
  - id: causation
    concept: What counts as a cause
    description: One thing causes another if intervening on it would change the outcome, so causal claims are about what actions would do.
  - id: coefficient
    concept: The correlation coefficient
    description: Pearson's r runs from -1 to 1 and measures only straight-line trends, so a perfect U-shaped curve can score zero.
    requires: [association]
  - id: coincidence
    concept: Chance correlations
    description: Trawling through many short series turns up matches by luck, so a fluke usually vanishes in fresh data.
    requires: [association]
  - id: confounding
    concept: Confounding
    description: A confounder is a third factor driving both. Hot weather boosts ice cream sales and swimming, so sales track drownings.
    requires: [association, causation]
  - id: reverse_causation
    concept: Reverse causation
    description: The arrow may point backwards. Firefighters are numerous at destructive blazes because big fires summon more crews.
    requires: [association, causation]
  - id: adjustment
    concept: Controlling for a variable
    description: Comparing days of similar temperature holds that influence fixed, so the spurious link fades. Unmeasured influences still remain.
    requires: [confounding]
  - id: randomisation
    concept: Randomised experiments
    description: Assigning treatment by coin toss balances groups on average, even on hidden traits, so a gap beyond chance can be credited to the treatment.
    requires: [confounding, reverse_causation]
misconceptions:
  - id: strong_means_causal
    unit: confounding
    belief: A strong enough correlation proves that one thing causes the other.
    correction: A shared cause can produce a very strong correlation, as age does between children's shoe size and reading ability.
  - id: zero_means_unrelated
    unit: coefficient
    belief: A correlation of zero means two things are unrelated.
    correction: The coefficient sees only straight-line trends, so a strong curved relationship can still give zero.
