# Rust.

id: signature
language: Rust
role: item
symbolType: function
name: $NAME
rule:
  kind: function_signature_item
  has: { field: name, pattern: $NAME }
---
id: constant
language: Rust
role: item
symbolType: constant
name: $NAME
rule:
  kind: const_item
  has: { field: name, pattern: $NAME }
---
id: static
language: Rust
role: item
symbolType: variable
name: $NAME
rule:
  kind: static_item
  has: { field: name, pattern: $NAME }
---
id: union
language: Rust
role: item
symbolType: struct
name: $NAME
rule:
  kind: union_item
  has: { field: name, pattern: $NAME }
---
id: alias
language: Rust
role: item
symbolType: typeParameter
name: $NAME
rule:
  any: [kind: type_item, kind: associated_type]
  has: { field: name, pattern: $NAME }
---
id: macro
language: Rust
role: item
symbolType: function
name: $NAME
rule:
  kind: macro_definition
  has: { field: name, pattern: $NAME }
