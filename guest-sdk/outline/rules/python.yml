# Python. A variable in a class becomes a field, and one in capitals a constant.

id: variable
language: Python
role: item
symbolType: variable
name: $NAME
rule:
  kind: assignment
  has: { field: left, pattern: $NAME }
---
id: alias
language: Python
role: item
symbolType: typeParameter
name: $NAME
rule:
  kind: type_alias_statement
  has: { field: left, pattern: $NAME }
