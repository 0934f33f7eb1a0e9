format_version: 1
id: python_references
domain: programming
question: In Python I wrote b = a and appended to b. Why did my list a change too?
reference: >-
  Python variables are names bound to objects, and assignment never copies, so a and b name one list. Lists
  are mutable and append changes the list in place, so both names show the change. Rebinding b to another
  object would leave a alone. For an independent list use a.copy(), or copy.deepcopy when it holds nested
  mutable objects. Function arguments and default values are shared in the same way.
units:
  - id: objects
    concept: Objects in Python
    description: Every value is an object stored in memory with its own type and identity, so two similar values can still be separate things.
  - id: names
    concept: Variable names
    description: A variable is a label looked up in a namespace, so it refers to data instead of containing it like a box.
  - id: functions
    concept: Defining and calling functions
    description: The def statement creates a function and its body runs later, at each call, so definition time and call time differ.
  - id: assignment
    concept: Assignment
    description: The equals sign binds the left name to whatever the right side produces, so assignment never duplicates anything.
    requires: [objects, names]
  - id: mutability
    concept: Mutable and immutable types
    description: Lists and dictionaries can be altered after creation, while integers, strings and tuples cannot, so editing a string builds a fresh one.
    requires: [objects]
  - id: identity
    concept: The difference between is and ==
    description: The is operator tests identity while == compares contents, so two distinct lists can be equal.
    requires: [objects]
  - id: aliasing
    concept: Aliasing
    description: After b = a the two names are aliases of a single list, so a change made through either is visible through both.
    requires: [assignment]
  - id: in_place
    concept: Methods such as append
    description: Methods like append and sort modify the existing list in place, which is why they return None.
    requires: [mutability]
  - id: rebinding
    concept: Rebinding a name
    description: Writing b = b + [4] makes a new list and points only b at it, so the original is untouched.
    requires: [assignment]
  - id: shallow_copy
    concept: Shallow copies
    description: Slicing or calling copy() duplicates only the outer container, so its elements remain shared.
    requires: [aliasing, mutability]
  - id: deep_copy
    concept: Deep copies
    description: The deepcopy helper recursively clones nested structures, so inner rows become independent too.
    requires: [shallow_copy]
  - id: arguments
    concept: Passing arguments
    description: A parameter refers to the very object the caller passed, so mutating it inside has side effects outside.
    requires: [functions, aliasing]
  - id: default_arguments
    concept: Default arguments
    description: A default is evaluated once, when def executes, so an empty-list default accumulates items between calls. Use None as a sentinel.
    requires: [arguments, in_place]
misconceptions:
  - id: assignment_copies
    unit: assignment
    belief: Writing b = a makes a separate copy of the list.
    correction: Assignment only binds a second name to the same object, which is why a is b gives True afterwards.
  - id: copy_is_deep
    unit: shallow_copy
    belief: Calling copy() on a list also copies the lists inside it.
    correction: Only the outer list is new. It holds references to the same inner lists, so changing one shows in both.
  - id: fresh_default
    unit: default_arguments
    belief: A default list argument is created fresh on every call.
    correction: The default is evaluated once, when the function is defined, so every call that omits it shares one list.
