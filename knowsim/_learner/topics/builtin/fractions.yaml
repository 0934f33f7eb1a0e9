format_version: 1
id: fractions
domain: maths
question: How do I add 1/2 and 1/3, and why do I need a common denominator?
reference: >-
  The denominator gives the size of the pieces and the numerator counts them, and only pieces of one size can
  be counted together. Multiplying the top and bottom by the same number keeps a fraction's value, so 1/2 is
  3/6 and 1/3 is 2/6. Adding the numerators gives 5/6, which is in lowest terms and, as expected, a little
  under one.
units:
  - id: whole
    concept: The whole in a fraction
    description: A fraction describes equal parts of one agreed whole, so half a small pizza and half a large pizza are different amounts.
  - id: multiples
    concept: Multiples of a number
    description: Multiples come from counting in steps, such as 3, 6, 9, so each one sits in that times table.
  - id: factors
    concept: Factors of a number
    description: A factor divides another number exactly, leaving no remainder, so 2 and 3 are factors of 6.
  - id: denominator
    concept: The denominator
    description: The bottom number tells how many slices were cut, so a bigger denominator means thinner slices.
    requires: [whole]
  - id: numerator
    concept: The numerator
    description: The top number counts the portions taken, so 3/4 stands for three copies of one quarter.
    requires: [whole]
  - id: equivalent
    concept: Equivalent fractions
    description: Multiplying top and bottom by the same nonzero number keeps the value, because it amounts to multiplying by one. So 1/2 equals 3/6.
    requires: [denominator, numerator]
  - id: like_fractions
    concept: Adding like fractions
    description: When the pieces match, add the counts and keep the name, because two fifths plus one fifth is three fifths, just as with apples.
    requires: [denominator, numerator]
  - id: lcm
    concept: The least common multiple
    description: The least common multiple is the first entry shared by two lists of multiples. For 2 and 3 it is 6, so sixths suit both.
    requires: [multiples]
  - id: unlike_fractions
    concept: Adding unlike fractions
    description: Rewrite both over a common denominator first, because halves and thirds cannot be totalled directly. Then 3/6 + 2/6 gives 5/6.
    requires: [equivalent, like_fractions, lcm]
  - id: simplifying
    concept: Simplifying a fraction
    description: Cancel the greatest factor of both numbers to reach lowest terms, so 4/6 reduces to 2/3.
    requires: [equivalent, factors]
  - id: estimating
    concept: Estimating a sum
    description: Compare with benchmarks such as a half to catch mistakes, since a sum of positive amounts must exceed each of them.
    requires: [denominator]
misconceptions:
  - id: add_across
    unit: unlike_fractions
    belief: You add fractions by adding the tops and adding the bottoms.
    correction: That would make 1/2 + 1/2 equal 2/4, which is only a half, because the bottom names the size of the pieces and is not a count to add.
  - id: bigger_bottom
    unit: denominator
    belief: A fraction with a bigger bottom number is always bigger.
    correction: Cutting one cake into more slices makes each slice thinner, so 1/8 is less than 1/4.
  - id: add_to_both
    unit: equivalent
    belief: Adding the same number to the top and bottom leaves a fraction unchanged.
    correction: Adding one to both turns 1/2 into 2/3, which is larger. Only multiplying or dividing both keeps the ratio.
