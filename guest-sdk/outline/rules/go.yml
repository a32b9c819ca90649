# Go. The library's rules see only the first type of a group, and no alias.

id: struct
language: Go
role: item
symbolType: struct
name: $NAME
rule:
  kind: type_spec
  all:
    - has: { field: name, pattern: $NAME }
    - has: { field: type, kind: struct_type }
---
id: interface
language: Go
role: item
symbolType: interface
name: $NAME
rule:
  kind: type_spec
  all:
    - has: { field: name, pattern: $NAME }
    - has: { field: type, kind: interface_type }
---
id: type
language: Go
role: item
symbolType: typeParameter
name: $NAME
rule:
  any: [kind: type_spec, kind: type_alias]
  has: { field: name, pattern: $NAME }
