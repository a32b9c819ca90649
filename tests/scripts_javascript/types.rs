//! What is left of TypeScript once its types are gone.

use serde_json::json;

use crate::Scripts;

fn print(scripts: &mut Scripts, cases: &[(&str, &str)]) {
    scripts.print(json!({ "language": "typescript" }), cases);
}

#[test]
fn removing_a_type_joins_no_lines() {
    print(
        &mut Scripts::new(),
        &[
            ("const a = 1 as number\n(console.log)(a)", "1"),
            ("let a = 1\ntype T = 1\n[a] = [2]; a", "2"),
            ("function f() { return <\nT>(x: T):\nT => x }\nf()(3)", "3"),
            ("const f = async <T,>(x?: T, ...rest: T[]) => <object>{ x }; f<number>(4)", "{ x: 4 }"),
            ("let a!: number; if (!a) a = 5 as 5\nelse a = 6; (a as number)++; a!", "6"),
            (
                "class A { a = 1\n private ['b'] = 2\n get: 1\n c() {} }\nnew A()",
                "A { a: 1, b: 2, get: undefined }",
            ),
            (
                "function f(this: void, /* é */ a /* ? */ ?: 'é'): void;\nfunction f(this: void, a: unknown) { return a } f(7)",
                "7",
            ),
        ],
    );
}

#[test]
fn classes_and_enums_do_what_typescript_says() {
    print(&mut Scripts::new(), &[
        ("abstract class A<T> implements I, J<T> { abstract f(): T; declare d: 1; [key: string]: 1; protected static readonly s? = 1 }
          class B extends A<1> implements I { constructor(readonly x = 2, public y?: 1) { super()\n this.y = x } override f?() { return A.s } }
          [new B(), new B().f()]", "[ B { x: 2, y: 2 }, 1 ]"),
        ("enum E { A, B = A + 5, C, 'd-e' = E.C * 2, default = 's', } enum E { F = 1 } JSON.stringify(E)",
         r#"{"0":"A","1":"F","5":"B","6":"C","12":"d-e","A":0,"B":5,"C":6,"d-e":12,"default":"s","F":1}"#),
        ("{ const enum E { A } } { enum E { E = 3, G = E } console.log(E.G, E.A) } enum Empty {} declare enum D { A }", "3 undefined"),
    ]);
}

#[test]
fn what_is_imported_only_as_a_type_is_not_loaded() {
    let mut scripts = Scripts::new();
    scripts.tree.write(&json!({
        "types.ts": "import type { A } from './absent'; interface I {} namespace N { export type T = 1 }
            const v = 1; export { I, v, type A, N }; export default I; export { Gone, c } from './src/c'",
        "old.ts": "import path = require('path'); import unused = require('absent'); export = path.sep",
    }));
    print(
        &mut scripts,
        &[
            (
                "import D, { T } from './absent'; import * as all from './types'; let t: T & D; Object.keys(all).sort()",
                "[ 'c', 'v' ]",
            ),
            ("require('./old')", "/"),
        ],
    );
    scripts
        .fail(json!({ "language": "typescript" }), &[("@sealed class A {}", "a decorator is not supported")]);
}
