format_version: 1
id: vaccines
domain: health
question: How does a vaccine protect me without giving me the disease?
reference: >-
  A vaccine shows the immune system an antigen from a germ, as a killed or weakened germ, a fragment, or
  instructions for making a fragment. B cells and T cells that match it multiply, and some remain as memory
  cells that respond quickly to the real germ. A sore arm or a brief fever comes from this response.
  Protection takes about two weeks, is not perfect and may need boosters. When many people are immune, spread
  slows, which protects those who cannot be vaccinated.
units:
  - id: pathogens
    concept: Pathogens
    description: Pathogens are germs that multiply inside the body and damage tissue, so illness depends on their being able to reproduce.
  - id: innate
    concept: Innate immunity
    description: Innate defences react to any intruder within hours by causing inflammation, so they buy time but are not specific.
  - id: transmission
    concept: How infections spread
    description: A contagious disease needs susceptible contacts, so an outbreak grows only while each case infects more than one other.
  - id: antigens
    concept: Antigens
    description: An antigen is a distinctive molecule, often a surface protein, so it serves as a fingerprint for recognition.
    requires: [pathogens]
  - id: antibodies
    concept: Antibodies
    description: B cells release antibodies shaped to bind one target, so they can neutralise it or tag it for disposal.
    requires: [antigens]
  - id: t_cells
    concept: T cells
    description: Killer T cells destroy infected cells and helper T cells coordinate the attack, so even hidden invaders are reached.
    requires: [antigens]
  - id: memory
    concept: Immune memory
    description: Long-lived memory cells remain after a first encounter, so a second response is faster and stronger.
    requires: [antibodies, t_cells]
  - id: vaccine_types
    concept: What a vaccine contains
    description: Inactivated and subunit vaccines hold dead germs or fragments, which cannot replicate. Live ones are weakened, so they are avoided mainly in pregnancy or severe immune deficiency.
    requires: [antigens]
  - id: mrna
    concept: How mRNA vaccines work
    description: Messenger RNA is a temporary recipe read in the cytoplasm and then broken down. It stays outside the nucleus, so your DNA is unchanged.
    requires: [vaccine_types]
  - id: reactions
    concept: Reactions after a vaccine
    description: A sore arm, tiredness or mild fever comes from your own signalling chemicals, so it passes in a day or two. Serious allergy is rare.
    requires: [innate, vaccine_types]
  - id: delay
    concept: How soon protection starts
    description: Protection takes about two weeks to build, because the few matching lymphocytes must first expand and mature.
    requires: [antibodies, vaccine_types]
  - id: boosters
    concept: Booster doses
    description: Antibody levels wane and some viruses mutate, so a booster refreshes or updates the training.
    requires: [memory]
  - id: effectiveness
    concept: Vaccine effectiveness
    description: Effectiveness is the reduction in risk compared with unvaccinated people. It is below 100 percent, so breakthrough cases occur, though they are often milder.
    requires: [antibodies, vaccine_types]
  - id: herd_immunity
    concept: Herd immunity
    description: High coverage breaks chains of transmission, so newborns and others who cannot be immunised are shielded indirectly.
    requires: [transmission, effectiveness]
misconceptions:
  - id: flu_from_shot
    unit: reactions
    belief: The flu shot can give you the flu.
    correction: The injection holds inactivated virus or only its proteins, which cannot multiply. Aches afterwards are the immune response.
  - id: changes_dna
    unit: mrna
    belief: An mRNA vaccine changes your DNA.
    correction: DNA is kept in the nucleus. The mRNA is read outside it, has no means of inserting itself and is broken down.
  - id: all_or_nothing
    unit: effectiveness
    belief: If a vaccinated person gets sick, the vaccine does not work.
    correction: A vaccine lowers risk without removing it, so the test is whether vaccinated people fall ill less often or less severely.
