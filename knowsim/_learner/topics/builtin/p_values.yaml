format_version: 1
id: p_values
domain: statistics
question: My experiment gave p = 0.03. What does that actually mean?
reference: >-
  If the null hypothesis and the test's other assumptions were true, a result at least as extreme as yours
  would occur about 3 percent of the time. That is below the usual threshold of 0.05, so it is called
  significant. It is not the probability that the null is true, and it does not measure the size or importance
  of the effect. Read it with a confidence interval, the study's power, how plausible the effect was
  beforehand and how many tests were run.
units:
  - id: sampling
    concept: Samples and populations
    description: A sample is a subset drawn from a population, so its average wobbles from draw to draw by luck.
  - id: conditional
    concept: Conditional probability
    description: The probability of A given B differs from B given A, because they restrict attention to different groups. Most cats have four legs, but most four-legged animals are not cats.
  - id: null_hypothesis
    concept: The null hypothesis
    description: The null hypothesis is a baseline claim, usually of no difference, assumed provisionally so that it yields predictions to check.
  - id: effect_size
    concept: Effect size
    description: Effect size is the magnitude of a difference in meaningful units, so it tells whether a finding matters in practice.
  - id: standard_error
    concept: The standard error
    description: The standard error measures an estimate's noise. It shrinks with the square root of the number of observations, because random deviations partly cancel.
    requires: [sampling]
  - id: null_distribution
    concept: The null distribution
    description: Imagining endless reruns with nothing going on gives a curve of possible outcomes, so its tails mark the surprising ones.
    requires: [sampling, null_hypothesis]
  - id: test_statistic
    concept: The test statistic
    description: A t or z score divides the observed gap by its standard error, so it is a signal-to-noise ratio.
    requires: [standard_error, null_hypothesis]
  - id: p_value
    concept: The definition of a p-value
    description: The p-value is the probability of data at least as extreme as yours, assuming the null is true. So 0.03 means three such results per hundred under that assumption.
    requires: [null_distribution, test_statistic, conditional]
  - id: threshold
    concept: The significance level
    description: Alpha, conventionally 0.05, is a cutoff fixed in advance, so it caps the rate of false alarms when the null holds.
    requires: [null_distribution]
  - id: power
    concept: Statistical power
    description: Power is the chance of detecting a real effect. Small studies often miss one, so a non-significant result does not show absence.
    requires: [threshold, effect_size]
  - id: confidence_interval
    concept: Confidence intervals
    description: A 95 percent interval comes from a procedure that captures the truth in 95 percent of repeats, so its width shows precision.
    requires: [standard_error, effect_size]
  - id: practical_significance
    concept: Practical significance
    description: Huge datasets make trivial differences statistically significant, because uncertainty becomes tiny, so significance does not imply importance.
    requires: [p_value, effect_size]
  - id: multiple_testing
    concept: Multiple testing
    description: Twenty independent tests of true nulls give about a 64 percent risk of a spurious hit, so corrections such as Bonferroni tighten the criterion.
    requires: [threshold]
  - id: prior_plausibility
    concept: The role of prior plausibility
    description: How believable a claim is afterwards also depends on prior odds, so a far-fetched discovery needs stronger evidence and replication.
    requires: [p_value]
misconceptions:
  - id: probability_of_null
    unit: p_value
    belief: A p-value of 0.03 means there is a 3 percent chance that the null hypothesis is true.
    correction: The p-value is calculated by assuming the null is true, so it describes the data and cannot give the probability of that assumption.
  - id: small_p_big_effect
    unit: practical_significance
    belief: A smaller p-value always means a bigger effect.
    correction: The p-value also depends on sample size, so a tiny effect in a huge study can give a very small one.
  - id: no_effect
    unit: power
    belief: A result that is not significant proves there is no effect.
    correction: A small or noisy study will often miss a real effect, so failing to detect one does not rule it out.
