//! Reads how a component connects its core modules.

use std::collections::HashMap;

use wasm_encoder::ComponentSectionId;
use wasmparser::{
    BinaryReader, CanonicalFunction, CanonicalOption, ComponentAlias, ComponentAliasSectionReader,
    ComponentCanonicalSectionReader, ExternalKind, Import, Instance, InstanceSectionReader,
};

use super::Result;
use super::library::Library;

/// Every shared library imports this, and so does the module that connects them.
const SHARED_TABLE: &str = "__indirect_function_table";

/// A core instance's export, by the instance's index. None for what the component itself defines.
type Source<'a> = Option<(usize, &'a str)>;

enum CoreInstance<'a> {
    /// With the instance that serves each module name that it imports.
    OfModule(Box<Library<'a>>, HashMap<&'a str, usize>),
    OfExports(HashMap<&'a str, Source<'a>>),
}

/// A function or a global of a library.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Item {
    pub(super) library: usize,
    pub(super) index: u32,
}

#[derive(Default)]
pub(super) struct Graph<'a> {
    instances: Vec<CoreInstance<'a>>,
    /// The exports of libraries that the component's own exports call.
    lifted: Vec<(usize, &'a str)>,
}

impl<'a> Graph<'a> {
    /// None if the component has no shared libraries.
    pub(super) fn read(component: &'a [u8]) -> Result<Option<Self>> {
        const MODULE: u8 = ComponentSectionId::CoreModule as u8;
        const INSTANCE: u8 = ComponentSectionId::CoreInstance as u8;
        const ALIAS: u8 = ComponentSectionId::Alias as u8;
        const CANONICAL: u8 = ComponentSectionId::CanonicalFunction as u8;
        let (mut this, mut modules) = (Self::default(), Vec::new());
        // The component's index space for each kind of core item.
        let mut spaces: HashMap<u8, Vec<Source<'a>>> = HashMap::new();
        let mut reader = BinaryReader::new(component, 0);
        reader.read_bytes(8)?;
        while !reader.eof() {
            let (id, size) = (reader.read_u8()?, reader.read_var_u32()?);
            let contents = reader.read_bytes(size as usize)?;
            let section = BinaryReader::new(contents, 0);
            match id {
                MODULE => modules.push(contents),
                INSTANCE => {
                    for instance in InstanceSectionReader::new(section)? {
                        this.instances.push(core_instance(instance?, &modules, &spaces)?);
                    }
                }
                ALIAS => {
                    for alias in ComponentAliasSectionReader::new(section)? {
                        if let ComponentAlias::CoreInstanceExport { kind, instance_index, name } = alias? {
                            spaces.entry(kind as u8).or_default().push(Some((instance_index as usize, name)));
                        }
                    }
                }
                CANONICAL => {
                    for function in ComponentCanonicalSectionReader::new(section)? {
                        this.add_canonical(function?, spaces.entry(ExternalKind::Func as u8).or_default());
                    }
                }
                _ => {}
            }
        }
        let has_shared_libraries = this.libraries().count() > 1;
        Ok(has_shared_libraries.then_some(this))
    }

    fn add_canonical(&mut self, function: CanonicalFunction, functions: &mut Vec<Source<'a>>) {
        let CanonicalFunction::Lift { core_func_index, options, .. } = function else {
            return functions.push(None);
        };
        let helpers = options.iter().filter_map(|option| match option {
            CanonicalOption::Realloc(index) | CanonicalOption::PostReturn(index) => Some(*index),
            _ => None,
        });
        self.lifted
            .extend(helpers.chain([core_func_index]).filter_map(|index| *functions.get(index as usize)?));
    }

    /// The module at an index of the instances, if it shares the table.
    pub(super) fn library(&self, index: usize) -> Option<&Library<'a>> {
        let CoreInstance::OfModule(library, _) = self.instances.get(index)? else { return None };
        let imports_table =
            || library.imports_of(ExternalKind::Table).any(|table| table.name == SHARED_TABLE);
        (library.exports.contains_key(SHARED_TABLE) || imports_table()).then_some(library)
    }

    /// In the order in which they are instantiated.
    pub(super) fn libraries(&self) -> impl Iterator<Item = (usize, &Library<'a>)> {
        (0..self.instances.len()).filter_map(|index| Some((index, self.library(index)?)))
    }

    /// What a library's import is connected to. None if that is no library.
    pub(super) fn resolve(&self, library: usize, import: &Import<'a>) -> Option<Item> {
        let CoreInstance::OfModule(_, arguments) = &self.instances[library] else { return None };
        self.export(*arguments.get(import.module)?, import.name)
    }

    fn export(&self, instance: usize, name: &str) -> Option<Item> {
        match self.instances.get(instance)? {
            CoreInstance::OfExports(exports) => {
                exports.get(name)?.and_then(|(from, name)| self.export(from, name))
            }
            CoreInstance::OfModule(..) => {
                Some(Item { library: instance, index: *self.library(instance)?.exports.get(name)? })
            }
        }
    }

    /// The functions that the merged module must export.
    pub(super) fn entry_points(&self) -> impl Iterator<Item = (&'a str, Item)> {
        self.lifted.iter().filter_map(|&(instance, name)| Some((name, self.export(instance, name)?)))
    }
}

fn core_instance<'a>(
    instance: Instance<'a>,
    modules: &[&'a [u8]],
    spaces: &HashMap<u8, Vec<Source<'a>>>,
) -> Result<CoreInstance<'a>> {
    Ok(match instance {
        Instance::Instantiate { module_index, args } => CoreInstance::OfModule(
            Box::new(Library::read(modules.get(module_index as usize).ok_or("it imports a module")?)?),
            args.iter().map(|argument| (argument.name, argument.index as usize)).collect(),
        ),
        Instance::FromExports(exports) => {
            let source = |kind: ExternalKind, index: u32| *spaces.get(&(kind as u8))?.get(index as usize)?;
            CoreInstance::OfExports(
                exports.iter().map(|one| (one.name, source(one.kind, one.index))).collect(),
            )
        }
    })
}
