format_version: 1
id: quadratics
domain: maths
question: How do I solve x^2 - 5x + 6 = 0, and why are there two answers?
reference: >-
  The left side factorises as (x - 2)(x - 3), since -2 and -3 multiply to 6 and add to -5. A product is zero
  only when a factor is zero, so x is 2 or 3, and substituting confirms both. The quadratic formula, which
  comes from completing the square, gives the same pair, because the discriminant 25 - 24 is positive. On a
  graph these are the two places where the parabola crosses the x-axis, one on each side of its vertex at x =
  2.5.
units:
  - id: solution
    concept: What it means to solve an equation
    description: A solution is a value that makes the statement true, so substituting it back checks an answer.
  - id: signed_numbers
    concept: Multiplying signed numbers
    description: Two negatives multiply to a positive, because reversing a direction twice restores it. So -2 times -3 is 6.
  - id: distributive
    concept: The distributive law
    description: A multiplier outside a bracket applies to every term inside, so 3(x + 2) is 3x + 6.
  - id: coordinates
    concept: Graphs of functions
    description: A graph plots each input horizontally against its output vertically, so the height shows what an expression equals.
  - id: balancing
    concept: Rearranging an equation
    description: Doing one reversible operation to both sides preserves equality, like a balanced scale, so x - 2 = 0 becomes x = 2.
    requires: [solution]
  - id: expanding
    concept: Expanding two brackets
    description: Each term of the first bracket meets each of the second, giving four pieces, so (x + 3)^2 is x^2 + 6x + 9.
    requires: [distributive, signed_numbers]
  - id: square_roots
    concept: Square roots in equations
    description: A number and its opposite have the same square, so x^2 = 9 needs plus or minus 3.
    requires: [signed_numbers, solution]
  - id: zero_product
    concept: The zero product rule
    description: If a product is zero then at least one factor is zero, because nonzero quantities never multiply to nothing.
    requires: [solution]
  - id: standard_form
    concept: The standard form of a quadratic
    description: Collect everything on the left as ax^2 + bx + c = 0, so the coefficients can be read off. Here they are 1, -5 and 6.
    requires: [balancing]
  - id: factorising
    concept: Factorising a quadratic
    description: Factorising undoes expansion, so seek a pair whose product is the constant 6 and whose sum is the middle -5. That yields (x - 2)(x - 3).
    requires: [expanding]
  - id: roots_from_factors
    concept: Solving from the factors
    description: Set each bracket to zero in turn, since either may vanish. The roots are 2 and 3.
    requires: [factorising, zero_product, balancing]
  - id: completing_square
    concept: Completing the square
    description: 'Halve the coefficient of x to build a perfect square, so the unknown appears only once: (x - 2.5)^2 = 0.25.'
    requires: [expanding, square_roots]
  - id: formula
    concept: The quadratic formula
    description: The formula x = (-b ± sqrt(b^2 - 4ac)) / (2a) works for every quadratic, because it completes the square in general with letters.
    requires: [completing_square, standard_form]
  - id: discriminant
    concept: The discriminant
    description: The discriminant b^2 - 4ac sits under the radical, so positive gives two real roots, zero a repeated one and negative none.
    requires: [formula]
  - id: parabola
    concept: The graph of a quadratic
    description: The curve is a U-shaped parabola, so it can cross the x-axis twice. Those intercepts are the solutions.
    requires: [coordinates, solution]
  - id: vertex
    concept: The vertex
    description: The vertex is the turning point. It lies midway between the crossings, at 2.5, because the curve has mirror symmetry.
    requires: [parabola]
misconceptions:
  - id: square_of_sum
    unit: expanding
    belief: The square of a + b is just a squared plus b squared.
    correction: That drops the two cross terms, 2ab. The square of 1 + 2 is 9, whereas 1 + 4 is 5.
  - id: one_root
    unit: square_roots
    belief: If x squared is 9, then x can only be 3.
    correction: Minus 3 squared is also 9, because two negatives multiply to a positive.
  - id: any_product
    unit: zero_product
    belief: If two brackets multiply to 6, one of them has to equal 6.
    correction: Many pairs multiply to 6, such as 2 and 3. Only a product of zero forces the value of a factor.
  - id: always_two
    unit: discriminant
    belief: Every quadratic equation has two different real solutions.
    correction: No real number solves x^2 + 1 = 0, because a real square is never negative, and x^2 = 0 has just one solution.
