format_version: 1
id: compound_interest
domain: money
question: Why does starting to save early make such a big difference?
reference: >-
  Interest is added to the balance and then earns interest itself, so savings grow by a factor each year. At 7
  percent, money doubles about every ten years: 1,000 becomes about 7,600 in 30 years and about 15,000 in 40.
  The earliest deposits get the most doublings. Fees and inflation compound too, returns on investments vary,
  and the same arithmetic makes unpaid debt grow.
units:
  - id: percentages
    concept: Percentages
    description: Percent means per hundred, so 7 percent of 1,000 is 70, and the amount depends on the base it is taken from.
  - id: principal
    concept: Principal and interest
    description: Principal is the sum you deposit, and interest is rent that the bank pays because it gets to use that sum.
  - id: exponents
    concept: Exponents
    description: An exponent counts repeated multiplication, so raising a number above one to higher powers makes it climb ever faster.
  - id: simple_interest
    concept: Simple interest
    description: Simple interest is paid on the original deposit alone, so it adds a fixed amount annually, in a straight line.
    requires: [percentages, principal]
  - id: compounding
    concept: Compounding
    description: Reinvested earnings join the balance and earn in their turn, so the second year pays 74.90 where the first paid 70.
    requires: [simple_interest]
  - id: growth_formula
    concept: The growth formula
    description: The future value is P times (1 + r)^n, because every period scales the total by the same factor.
    requires: [compounding, exponents]
  - id: doubling_time
    concept: The rule of 72
    description: Dividing 72 by the rate estimates the doubling time, so at 7 percent money doubles in roughly a decade.
    requires: [compounding]
  - id: early_start
    concept: The effect of starting age
    description: Contributions made at 25 end up about twice as large at retirement as those made at 35, at 7 percent, because they get one extra doubling.
    requires: [growth_formula, doubling_time]
  - id: inflation
    concept: Inflation and real returns
    description: Rising prices erode purchasing power, so the real return is roughly the nominal one minus inflation.
    requires: [percentages]
  - id: fees
    concept: The effect of fees
    description: A charge of 1 percent a year takes about a quarter of a fund over 30 years, because each deduction also forfeits its later growth.
    requires: [growth_formula]
  - id: volatility
    concept: Ups and downs in returns
    description: Market returns fluctuate and multiply, so a 50 percent loss needs a 100 percent gain to recover.
    requires: [percentages]
  - id: debt
    concept: Interest on debt
    description: Unpaid credit card interest is added to what you owe, so borrowing snowballs against you.
    requires: [compounding]
misconceptions:
  - id: linear_growth
    unit: compounding
    belief: Savings earn the same amount of interest every year.
    correction: Interest left in the account enlarges the balance, so the same rate pays more each year.
  - id: small_fee
    unit: fees
    belief: A 1 percent yearly fee only costs you 1 percent of your final savings.
    correction: The fee is taken from the whole balance every year, so over 30 years it removes about a quarter.
  - id: losses_cancel
    unit: volatility
    belief: A 50 percent gain makes up for a 50 percent loss.
    correction: The gain applies to a smaller base, so 100 falls to 50 and then rises only to 75.
