format_version: 1
id: binary_search
domain: programming
question: How does binary search work, and why is it faster than checking every item?
reference: >-
  Binary search needs a sorted array. It compares the target with the middle item and discards the half that
  cannot hold it, until it finds the target or the range is empty. Halving takes about log2(n) steps, 20 for a
  million items, where a linear scan may take n. The bounds must shrink on every step, and sorting first pays
  off only when there will be many searches.
units:
  - id: indexing
    concept: Array indexing
    description: Array slots lie side by side in memory, so any position can be reached instantly from its index.
  - id: sorted_order
    concept: Sorted order
    description: In ascending data each entry is at least as large as its predecessor, so one value tells you about everything before and after it.
  - id: loops
    concept: While loops
    description: A while loop repeats as long as its condition holds, so each iteration must make progress towards ending.
  - id: logarithm
    concept: The base-two logarithm
    description: The logarithm counts how often a number can be halved before reaching one, so log2 of 1024 is 10.
  - id: linear_search
    concept: Linear search
    description: A linear scan inspects items one by one, so in the worst case it visits all of them.
    requires: [indexing, loops]
  - id: midpoint
    concept: The comparison step
    description: Compare the target with the middle element and discard the half that cannot contain it, since ordering rules that side out.
    requires: [indexing, sorted_order]
  - id: bounds
    concept: Updating the bounds
    description: Move low to mid + 1 or high to mid - 1, because keeping mid in the window can cause an infinite loop.
    requires: [midpoint, loops]
  - id: not_found
    concept: A missing target
    description: When the pointers cross, the range is empty, so the value is absent and the search reports failure.
    requires: [bounds]
  - id: growth
    concept: The running time of binary search
    description: The time is O(log n), because doubling the input adds just one probe. A million records need at most 20.
    requires: [midpoint, logarithm, linear_search]
  - id: sorting_cost
    concept: When sorting first pays off
    description: A comparison sort costs about n log n up front, so it is worthwhile only when spread over many lookups.
    requires: [growth]
misconceptions:
  - id: any_list
    unit: midpoint
    belief: Binary search works on any list, sorted or not.
    correction: Without order the middle item says nothing about which side holds the target, so the discarded half may contain it.
  - id: twice_as_fast
    unit: growth
    belief: Binary search is only twice as fast, because it looks at half of the list.
    correction: It halves the range again at every step, so a million items take about 20 comparisons instead of half a million.
  - id: always_sort
    unit: sorting_cost
    belief: It is always quicker to sort a list and then use binary search.
    correction: Sorting must look at every item at least once, so for a single lookup a plain scan does less work.
