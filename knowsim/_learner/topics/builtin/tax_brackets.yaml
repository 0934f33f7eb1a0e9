format_version: 1
id: tax_brackets
domain: money
question: Can a raise that moves me into a higher tax bracket leave me with less money?
reference: >-
  Not through the brackets themselves. Each rate applies only to the slice of taxable income inside its
  bracket. With example rates of 10 percent up to 20,000 and 30 percent above, an income of 21,000 owes 2,300,
  so a raise of 1,000 from 20,000 leaves you 700 better off. The effective rate stays below the top marginal
  rate. Benefits or credits that end at an income limit are a separate matter and can cause a real loss. The
  rules vary by country.
units:
  - id: gross_net
    concept: Gross and net pay
    description: Gross pay is the salary your employer quotes, and net is what reaches your bank, because taxes come out in between.
  - id: rates
    concept: Tax rates
    description: A rate is a percentage of some base, so 10 percent charged on 20,000 comes to 2,000.
  - id: deductions
    concept: Deductions
    description: A deduction or allowance lowers taxable income, so it saves only the tax that would have fallen on that sum.
    requires: [gross_net, rates]
  - id: brackets
    concept: How brackets apply
    description: Income fills bands like a row of buckets, so each band's rate touches only the slice inside it.
    requires: [gross_net, rates]
  - id: marginal_rate
    concept: The marginal rate
    description: The marginal rate is the share taken from the next dollar earned, so it is the one that matters for overtime.
    requires: [brackets]
  - id: effective_rate
    concept: The effective rate
    description: The effective rate is total tax divided by total income. It blends in the cheaper layers, so it averages below your top rate.
    requires: [brackets]
  - id: pay_rise
    concept: The effect of a raise
    description: Crossing a threshold leaves earlier earnings taxed as before, so a raise of 1,000 at 30 percent still lets you keep 700.
    requires: [marginal_rate]
  - id: credits
    concept: Tax credits
    description: A credit is subtracted directly from the final bill, so it is worth more than a deduction of equal size.
    requires: [deductions]
  - id: benefit_cliffs
    concept: Benefit cliffs
    description: Means-tested support can end abruptly at an eligibility limit, so losing a subsidy can outweigh extra wages.
    requires: [pay_rise, credits]
misconceptions:
  - id: whole_income
    unit: brackets
    belief: Moving into a higher bracket means all of your income is taxed at the higher rate.
    correction: Only the part above the threshold pays the higher rate, so the tax on the rest does not change.
  - id: free_write_off
    unit: deductions
    belief: A tax deduction gives you the whole expense back.
    correction: A deduction only lowers the income that is taxed, so at a 30 percent rate an expense of 100 saves 30.
