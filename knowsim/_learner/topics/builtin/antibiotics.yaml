format_version: 1
id: antibiotics
domain: health
question: Why won't my doctor give me antibiotics for a cold?
reference: >-
  Colds are caused by viruses. Antibiotics attack structures that bacteria have and viruses lack, so they do
  not shorten a cold, which the immune system usually clears in one to two weeks. They can still cause side
  effects, disturb gut bacteria and select for resistant bacteria that spread to other people. Rest, fluids
  and symptom relief help. Trouble breathing, a lasting high fever or getting worse after improving needs
  medical advice.
units:
  - id: bacteria
    concept: Bacteria
    description: Bacteria are living single cells with their own walls and ribosomes, so they can grow and divide independently.
  - id: viruses
    concept: Viruses
    description: A virus is genetic material in a protein coat. It has no machinery of its own, so it must hijack a host to replicate.
  - id: immune_response
    concept: The immune response
    description: White blood cells and antibodies recognise and destroy invaders, so many infections clear without medicine.
  - id: natural_selection
    concept: Natural selection
    description: Random mutations create variety, and survivors leave more offspring, so helpful traits become common over generations.
  - id: mechanism
    concept: How antibiotics work
    description: Antibiotics block bacterial targets such as wall building. Viruses lack those targets, so the drugs leave them unharmed.
    requires: [bacteria, viruses]
  - id: cold_cause
    concept: The cause of colds
    description: Colds come from rhinoviruses and similar germs infecting the nose and throat, so they pass on through droplets and touch.
    requires: [viruses]
  - id: symptoms
    concept: Where cold symptoms come from
    description: Congestion and coloured mucus come from inflammation. The green tint is an enzyme from your own defences, so it does not identify the germ.
    requires: [immune_response, cold_cause]
  - id: microbiome
    concept: The gut microbiome
    description: The gut houses trillions of friendly microbes that aid digestion and crowd out harmful ones, so losing them has a cost.
    requires: [bacteria]
  - id: side_effects
    concept: The side effects of antibiotics
    description: The drugs also hit useful species and can trigger allergy, so diarrhoea, thrush or a rash may follow even when there is no benefit.
    requires: [mechanism, microbiome]
  - id: resistance
    concept: Antibiotic resistance
    description: Each exposure kills susceptible strains and spares resistant ones, so these multiply and later treatment may fail.
    requires: [mechanism, natural_selection]
  - id: spread
    concept: How resistance affects other people
    description: Resistant strains travel between people and swap genes on plasmids, so one person's needless prescription endangers the community.
    requires: [resistance]
  - id: self_care
    concept: Looking after a cold
    description: Rest, fluids and pain relief ease discomfort while you wait, because recovery usually takes a week or two regardless.
    requires: [symptoms]
  - id: warning_signs
    concept: When to see a doctor
    description: Breathlessness, chest pain, persistent high fever or worsening after improving needs medical advice, because it may signal a complication such as pneumonia.
    requires: [symptoms, bacteria]
misconceptions:
  - id: kills_viruses
    unit: mechanism
    belief: Antibiotics kill viruses as well as bacteria.
    correction: Antibiotics attack parts such as bacterial cell walls and ribosomes, which viruses do not have.
  - id: body_resists
    unit: resistance
    belief: Antibiotic resistance means that your body gets used to the drug.
    correction: It is the bacteria that change, through selection, which is why someone who never took antibiotics can catch a resistant infection.
  - id: green_mucus
    unit: symptoms
    belief: Green mucus means that you need antibiotics.
    correction: The colour comes from an enzyme in white blood cells, which respond to viral infections too.
