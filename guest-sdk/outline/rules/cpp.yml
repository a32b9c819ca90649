# What C++ adds to C.

id: class
language: Cpp
role: item
symbolType: class
name: $NAME
rule:
  kind: class_specifier
  all:
    - has: { field: name, pattern: $NAME }
    - has: { field: body, pattern: $BODY }
---
id: namespace
language: Cpp
role: item
symbolType: namespace
name: $NAME
rule:
  kind: namespace_definition
  has: { field: name, pattern: $NAME }
---
id: alias
language: Cpp
role: item
symbolType: typeParameter
name: $NAME
rule:
  kind: alias_declaration
  has: { field: name, pattern: $NAME }
