# JavaScript, and what TypeScript shares with it.

id: generator
language: JavaScript
role: item
symbolType: function
name: $NAME
rule:
  kind: generator_function_declaration
  has: { field: name, pattern: $NAME }
---
id: function-variable
language: JavaScript
role: item
symbolType: function
name: $NAME
rule:
  kind: variable_declarator
  all:
    - has: { field: name, pattern: $NAME }
    - has: { field: value, any: [kind: arrow_function, kind: function_expression, kind: generator_function] }
---
id: class-variable
language: JavaScript
role: item
symbolType: class
name: $NAME
rule:
  kind: variable_declarator
  all:
    - has: { field: name, pattern: $NAME }
    - has: { field: value, kind: class }
---
# What is unpacked from `require` is an import.
id: variable
language: JavaScript
role: item
symbolType: variable
name: $NAME
rule:
  kind: variable_declarator
  has: { field: name, pattern: $NAME }
  not:
    all:
      - has: { field: name, kind: object_pattern }
      - has: { field: value, pattern: require($MODULE) }
---
id: function-property
language: JavaScript
role: item
symbolType: method
name: $NAME
rule:
  kind: pair
  all:
    - has: { field: key, pattern: $NAME }
    - has: { field: value, any: [kind: arrow_function, kind: function_expression, kind: generator_function] }
---
# Such as `exports.parse = function () {}` and `Fruit.prototype.peel = function () {}`.
id: function-assignment
language: JavaScript
role: item
symbolType: function
name: $NAME
rule:
  kind: assignment_expression
  all:
    - has: { field: left, kind: member_expression, pattern: $NAME, not: { regex: ^module\.exports$ } }
    - has: { field: right, any: [kind: arrow_function, kind: function_expression, kind: generator_function] }
---
# Such as `module.exports = class Fruit {}`.
id: class-assignment
language: JavaScript
role: item
symbolType: class
name: $NAME
rule:
  kind: class
  has: { field: name, pattern: $NAME }
  not: { inside: { kind: variable_declarator } }
---
# Such as `module.exports = function parse() {}`.
id: named-function
language: JavaScript
role: item
symbolType: function
name: $NAME
rule:
  kind: function_expression
  has: { field: name, pattern: $NAME }
  not:
    inside:
      any:
        - kind: variable_declarator
        - kind: pair
        - { kind: assignment_expression, has: { field: left, kind: member_expression, not: { regex: ^module\.exports$ } } }
---
# A default export with no name is called `default`.
id: default-function
language: JavaScript
role: item
symbolType: function
name: $NAME
rule:
  kind: export_statement
  all:
    - has: { regex: ^default$, pattern: $$NAME }
    - has:
        field: value
        any: [kind: arrow_function, kind: function_expression, kind: generator_function]
        not: { has: { field: name, pattern: $OWN } }
---
id: default-class
language: JavaScript
role: item
symbolType: class
name: $NAME
rule:
  kind: export_statement
  all:
    - has: { regex: ^default$, pattern: $$NAME }
    - has: { field: value, kind: class, not: { has: { field: name, pattern: $OWN } } }
