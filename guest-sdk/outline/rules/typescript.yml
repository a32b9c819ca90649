# What TypeScript adds to JavaScript.

id: abstract-class
language: TypeScript
role: item
symbolType: class
name: $NAME
rule:
  kind: abstract_class_declaration
  has: { field: name, pattern: $NAME }
---
id: abstract-method
language: TypeScript
role: item
symbolType: method
name: $NAME
rule:
  kind: abstract_method_signature
  has: { field: name, pattern: $NAME }
---
id: signature
language: TypeScript
role: item
symbolType: function
name: $NAME
rule:
  kind: function_signature
  has: { field: name, pattern: $NAME }
---
id: namespace
language: TypeScript
role: item
symbolType: namespace
name: $NAME
rule:
  kind: internal_module
  has: { field: name, pattern: $NAME }
---
id: module
language: TypeScript
role: item
symbolType: module
name: $NAME
rule:
  kind: module
  has: { field: name, pattern: $NAME }
---
id: enum-member
language: TypeScript
role: item
symbolType: enumMember
name: $NAME
rule:
  kind: enum_assignment
  has: { field: name, pattern: $NAME }
---
id: bare-enum-member
language: TypeScript
role: item
symbolType: enumMember
name: $NAME
rule:
  kind: property_identifier
  pattern: $NAME
  inside: { kind: enum_body }
