# C, and what C++ shares with it. A `$NAME` may be a whole declarator, in which `names.rs` finds the name.

id: function
language: C
role: item
symbolType: function
name: $NAME
rule:
  kind: function_definition
  has: { field: declarator, pattern: $NAME }
---
# Without a body, it is only a use of the type.
id: struct
language: C
role: item
symbolType: struct
name: $NAME
rule:
  any: [kind: struct_specifier, kind: union_specifier]
  all:
    - has: { field: name, pattern: $NAME }
    - has: { field: body, pattern: $BODY }
---
id: enum
language: C
role: item
symbolType: enum
name: $NAME
rule:
  kind: enum_specifier
  all:
    - has: { field: name, pattern: $NAME }
    - has: { field: body, pattern: $BODY }
---
# A type with no tag goes by the name of its typedef.
id: typedef-struct
language: C
role: item
symbolType: struct
name: $NAME
rule:
  kind: type_definition
  all:
    - has: { field: declarator, kind: type_identifier, pattern: $NAME }
    - has:
        field: type
        any: [kind: struct_specifier, kind: union_specifier]
        not: { has: { field: name, pattern: $TAG } }
---
id: typedef-enum
language: C
role: item
symbolType: enum
name: $NAME
rule:
  kind: type_definition
  all:
    - has: { field: declarator, kind: type_identifier, pattern: $NAME }
    - has:
        field: type
        kind: enum_specifier
        not: { has: { field: name, pattern: $TAG } }
---
id: typedef
language: C
role: item
symbolType: typeParameter
name: $NAME
rule:
  kind: type_definition
  has: { field: declarator, pattern: $NAME }
---
id: macro
language: C
role: item
symbolType: function
name: $NAME
rule:
  any: [kind: preproc_def, kind: preproc_function_def]
  has: { field: name, pattern: $NAME }
---
id: variable
language: C
role: item
symbolType: variable
name: $NAME
rule:
  kind: declaration
  has: { field: declarator, pattern: $NAME }
---
id: field
language: C
role: item
symbolType: field
name: $NAME
rule:
  kind: field_declaration
  has: { field: declarator, pattern: $NAME }
