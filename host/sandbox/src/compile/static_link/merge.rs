//! Writes the libraries as one module.
//!
//! Only the functions that can be reached are kept. A global that none of them sets becomes a constant, and
//! a call through a constant place in the table becomes a direct one, since nothing changes the table.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode, RoundtripReencoder};
use wasm_encoder::{
    CodeSection, ConstExpr, DataSection, ElementSection, Elements, EntityType, ExportKind, ExportSection,
    Function, FunctionSection, GlobalSection, ImportSection, Instruction, MemorySection, Module, RefType,
    TableSection, TableType, TypeSection,
};
use wasmparser::{
    ElementItems, ElementKind, ExternalKind, FuncType, FunctionBody, Global, Import, Operator, TypeRef,
};

use super::Result;
use super::graph::{Graph, Item};
use super::library::Library;

/// A library, with each of its indices followed to the library that defines the item or imports it from the host.
struct Linked<'a> {
    library: &'a Library<'a>,
    functions: Vec<Item>,
    globals: Vec<Item>,
    imported_functions: Vec<&'a Import<'a>>,
    imported_globals: usize,
}

#[derive(Default)]
struct Program<'a> {
    libraries: BTreeMap<usize, Linked<'a>>,
    table: BTreeMap<u32, Item>,
    set_globals: HashSet<Item>,
}

/// Where each item is in the merged module.
#[derive(Default)]
struct Indices {
    types: HashMap<FuncType, u32>,
    functions: HashMap<Item, u32>,
    globals: HashMap<Item, u32>,
}

impl<'a> Program<'a> {
    fn add(&mut self, graph: &'a Graph<'a>, at: usize, library: &'a Library<'a>) -> Result<()> {
        if library.has_start {
            return Err("a library has a start function, so this is no snapshot".into());
        }
        let space = |kind, defined: usize, of: for<'b> fn(&'b Linked<'a>) -> &'b [Item]| {
            let sources = library.imports_of(kind).map(|import| graph.resolve(at, import));
            let items = sources.chain(std::iter::repeat_n(None, defined)).zip(0..).map(|(source, index)| {
                // A library is instantiated after those that it imports from.
                source.map_or(Item { library: at, index }, |item| {
                    of(&self.libraries[&item.library])[item.index as usize]
                })
            });
            items.collect()
        };
        let linked = Linked {
            library,
            functions: space(ExternalKind::Func, library.bodies.len(), |linked| &linked.functions),
            globals: space(ExternalKind::Global, library.globals.len(), |linked| &linked.globals),
            imported_functions: library.imports_of(ExternalKind::Func).collect(),
            imported_globals: library.imports_of(ExternalKind::Global).count(),
        };
        self.libraries.insert(at, linked);
        for element in &library.elements {
            let (ElementKind::Active { offset_expr, .. }, ElementItems::Functions(functions)) =
                (&element.kind, &element.items)
            else {
                return Err("a library has elements that are not functions in the table".into());
            };
            for (function, place) in
                functions.clone().into_iter().zip(self.constant(at, offset_expr)? as u32..)
            {
                self.table.insert(place, self.libraries[&at].functions[function? as usize]);
            }
        }
        Ok(())
    }

    fn global(&self, item: Item) -> Result<&'a Global<'a>> {
        let Linked { library, imported_globals, .. } = self.libraries[&item.library];
        let index = (item.index as usize).checked_sub(imported_globals);
        Ok(&library.globals[index.ok_or("a library imports a global from the host")?])
    }

    fn constant(&self, library: usize, expression: &wasmparser::ConstExpr<'_>) -> Result<i32> {
        let mut sum = 0i32;
        for operator in expression.get_operators_reader() {
            sum = sum.wrapping_add(match operator? {
                Operator::I32Const { value } => value,
                Operator::GlobalGet { global_index } => {
                    self.first_value(self.libraries[&library].globals[global_index as usize])?
                }
                Operator::I32Add | Operator::End => 0,
                _ => return Err("a library has a constant that is no sum of addresses".into()),
            });
        }
        Ok(sum)
    }

    fn first_value(&self, global: Item) -> Result<i32> {
        self.constant(global.library, &self.global(global)?.init_expr)
    }

    /// None for a function that no library defines.
    fn body(&self, function: Item) -> Option<&'a FunctionBody<'a>> {
        let linked = &self.libraries[&function.library];
        linked.library.bodies.get((function.index as usize).checked_sub(linked.imported_functions.len())?)
    }

    fn import(&self, function: Item) -> Option<&'a Import<'a>> {
        self.libraries[&function.library].imported_functions.get(function.index as usize).copied()
    }

    fn type_of(&self, function: Item) -> &'a FuncType {
        let Linked { library, imported_functions, .. } = &self.libraries[&function.library];
        let index = match self.import(function) {
            Some(Import { ty: TypeRef::Func(index), .. }) => *index,
            _ => library.function_types[function.index as usize - imported_functions.len()],
        };
        &library.types[index as usize]
    }

    /// The functions that can run, in a fixed order. It notes the globals that they set.
    fn reach(&mut self, entry_points: impl Iterator<Item = Item>) -> Result<Vec<Item>> {
        let mut pending: Vec<_> = entry_points.chain(self.table.values().copied()).collect();
        let mut reached = HashSet::new();
        while let Some(function) = pending.pop() {
            let Some(body) = reached.insert(function).then(|| self.body(function)).flatten() else {
                continue;
            };
            let linked = &self.libraries[&function.library];
            for operator in body.get_operators_reader()? {
                match operator? {
                    Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                        pending.push(linked.functions[function_index as usize]);
                    }
                    Operator::GlobalSet { global_index } => {
                        self.set_globals.insert(linked.globals[global_index as usize]);
                    }
                    Operator::RefFunc { .. }
                    | Operator::TableSet { .. }
                    | Operator::TableGrow { .. }
                    | Operator::TableFill { .. }
                    | Operator::TableCopy { .. }
                    | Operator::TableInit { .. }
                    | Operator::MemoryInit { .. } => return Err("a library changes how it is linked".into()),
                    _ => {}
                }
            }
        }
        let mut reached = Vec::from_iter(reached);
        reached.sort_by_key(|function| (function.library, function.index));
        Ok(reached)
    }

    fn rewrite(&self, function: Item, indices: &Indices) -> Result<Function> {
        let Some(body) = self.body(function) else {
            // It is a missing symbol's stub, which traps, or was needed only to take the snapshot.
            let mut trap = Function::new([]);
            trap.instructions().unreachable().end();
            return Ok(trap);
        };
        let linked = &self.libraries[&function.library];
        let mut renumber = Renumber { linked, indices };
        let mut rewritten = renumber.new_function_with_parsed_locals(body)?;
        // A constant is held back until it is known not to be a place in the table.
        let mut held = None;
        for operator in body.get_operators_reader()? {
            let operator = match operator? {
                Operator::GlobalGet { global_index }
                    if let global = linked.globals[global_index as usize]
                        && !self.set_globals.contains(&global) =>
                {
                    Operator::I32Const { value: self.first_value(global)? }
                }
                other => other,
            };
            if let (Some(place), Operator::CallIndirect { type_index, .. }) = (held, &operator)
                && let Some(&target) = self.table.get(&(place as u32))
                && *self.type_of(target) == linked.library.types[*type_index as usize]
            {
                held = None;
                rewritten.instruction(&Instruction::Call(indices.functions[&target]));
                continue;
            }
            if let Some(value) = held.take() {
                rewritten.instruction(&Instruction::I32Const(value));
            }
            match operator {
                Operator::I32Const { value } => held = Some(value),
                other => _ = rewritten.instruction(&renumber.instruction(other)?),
            }
        }
        Ok(rewritten)
    }
}

struct Renumber<'a> {
    linked: &'a Linked<'a>,
    indices: &'a Indices,
}

impl Reencode for Renumber<'_> {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> std::result::Result<u32, reencode::Error> {
        Ok(self.indices.functions[&self.linked.functions[index as usize]])
    }

    fn global_index(&mut self, index: u32) -> std::result::Result<u32, reencode::Error> {
        Ok(self.indices.globals[&self.linked.globals[index as usize]])
    }

    fn type_index(&mut self, index: u32) -> std::result::Result<u32, reencode::Error> {
        Ok(self.indices.types[&self.linked.library.types[index as usize]])
    }
}

pub(super) fn merge<'a>(graph: &'a Graph<'a>) -> Result<Vec<u8>> {
    let mut program = Program::default();
    graph.libraries().try_for_each(|(at, library)| program.add(graph, at, library))?;
    let defined = |item: Item| program.libraries[&item.library].functions[item.index as usize];
    let entry_points: BTreeMap<_, _> =
        graph.entry_points().map(|(name, item)| (name, defined(item))).collect();
    let reached = program.reach(entry_points.values().copied())?;

    let (mut indices, mut module) = (Indices::default(), Module::new());
    module.section(&types(&program, &mut indices)?);
    module.section(&imports(&program, &reached, &mut indices));
    let own: Vec<_> =
        reached.into_iter().filter(|function| !indices.functions.contains_key(function)).collect();
    let first_own = indices.functions.values().max().map_or(0, |last| last + 1);
    indices.functions.extend(own.iter().copied().zip(first_own..));
    let mut functions = FunctionSection::new();
    own.iter().for_each(|&function| _ = functions.function(indices.types[program.type_of(function)]));
    module.section(&functions);

    let libraries = || program.libraries.values().map(|linked| linked.library);
    let (mut tables, mut memories, mut data) =
        (TableSection::new(), MemorySection::new(), DataSection::new());
    for &size in libraries().flat_map(|library| &library.table_sizes) {
        let (minimum, maximum) = (size, Some(size));
        tables.table(TableType {
            element_type: RefType::FUNCREF,
            table64: false,
            minimum,
            maximum,
            shared: false,
        });
    }
    for &memory in libraries().flat_map(|library| &library.memories) {
        memories.memory(RoundtripReencoder.memory_type(memory)?);
    }
    if (tables.len(), memories.len()) != (1, 1) {
        return Err("the libraries do not share one table and one memory".into());
    }
    module.section(&tables).section(&memories).section(&globals(&program, &mut indices)?);

    let (mut exports, mut code) = (ExportSection::new(), CodeSection::new());
    exports.export("memory", ExportKind::Memory, 0);
    for (name, function) in &entry_points {
        exports.export(name, ExportKind::Func, indices.functions[function]);
    }
    for &function in &own {
        code.function(&program.rewrite(function, &indices)?);
    }
    for segment in libraries().flat_map(|library| &library.data) {
        RoundtripReencoder.parse_data(&mut data, segment.clone())?;
    }
    module.section(&exports).section(&elements(&program, &indices)).section(&code).section(&data);
    Ok(module.finish())
}

fn types(program: &Program<'_>, indices: &mut Indices) -> Result<TypeSection> {
    let mut section = TypeSection::new();
    for signature in program.libraries.values().flat_map(|linked| &linked.library.types) {
        if !indices.types.contains_key(signature) {
            indices.types.insert(signature.clone(), section.len());
            section.ty().func_type(&RoundtripReencoder.func_type(signature.clone())?);
        }
    }
    Ok(section)
}

/// The functions of WIT interfaces, whose names have a namespace.
fn imports(program: &Program<'_>, reached: &[Item], indices: &mut Indices) -> ImportSection {
    let (mut section, mut by_name) = (ImportSection::new(), HashMap::new());
    for &function in reached {
        let Some(import) = program.import(function).filter(|import| import.module.contains(':')) else {
            continue;
        };
        let index = by_name.entry((import.module, import.name)).or_insert_with(|| {
            let signature = EntityType::Function(indices.types[program.type_of(function)]);
            section.import(import.module, import.name, signature).len() - 1
        });
        indices.functions.insert(function, *index);
    }
    section
}

fn globals(program: &Program<'_>, indices: &mut Indices) -> Result<GlobalSection> {
    let (mut section, mut variable) =
        (GlobalSection::new(), Vec::from_iter(program.set_globals.iter().copied()));
    variable.sort_by_key(|global| (global.library, global.index));
    for global in variable {
        indices.globals.insert(global, section.len());
        let kind = RoundtripReencoder.global_type(program.global(global)?.ty)?;
        section.global(kind, &ConstExpr::i32_const(program.first_value(global)?));
    }
    Ok(section)
}

fn elements(program: &Program<'_>, indices: &Indices) -> ElementSection {
    let (mut section, table) = (ElementSection::new(), Vec::from_iter(&program.table));
    for run in table.chunk_by(|(place, _), (next, _)| **place + 1 == **next) {
        let functions = run.iter().map(|(_, function)| indices.functions[function]).collect();
        section.active(None, &ConstExpr::i32_const(*run[0].0 as i32), Elements::Functions(functions));
    }
    section
}
