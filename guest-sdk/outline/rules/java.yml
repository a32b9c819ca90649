# Java.

id: field
language: Java
role: item
symbolType: field
name: $NAME
rule:
  any: [kind: field_declaration, kind: constant_declaration]
  has: { field: declarator, pattern: $NAME }
---
id: annotation-element
language: Java
role: item
symbolType: method
name: $NAME
rule:
  kind: annotation_type_element_declaration
  has: { field: name, pattern: $NAME }
