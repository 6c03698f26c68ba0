//! Variables, arrays and built-in inputs.

use super::{Global, Writer};
use crate::random::module::{Id, Instruction, operands};
use crate::random::tree::{Array, Storage, Type, WORD};
use spirv::{BuiltIn, Capability, Decoration, Op, StorageClass};
use tepui_ir::Width;

fn class(storage: Storage) -> StorageClass {
    match storage {
        Storage::Input | Storage::Output | Storage::Sums => StorageClass::StorageBuffer,
        Storage::Uniform => StorageClass::Uniform,
        Storage::Push => StorageClass::PushConstant,
        Storage::Table | Storage::Private => StorageClass::Private,
        Storage::Shared => StorageClass::Workgroup,
    }
}

fn narrow_access(array: &Array) -> Option<Capability> {
    Some(match (class(array.storage), array.ty.width()) {
        (StorageClass::StorageBuffer, Width::W8) => Capability::StorageBuffer8BitAccess,
        (StorageClass::StorageBuffer, Width::W16) => Capability::StorageBuffer16BitAccess,
        (StorageClass::Uniform, Width::W8) => Capability::UniformAndStorageBuffer8BitAccess,
        (StorageClass::Uniform, Width::W16) => Capability::UniformAndStorageBuffer16BitAccess,
        (StorageClass::PushConstant, Width::W8) => Capability::StoragePushConstant8,
        (StorageClass::PushConstant, Width::W16) => Capability::StoragePushConstant16,
        _ => return None,
    })
}

impl Writer<'_> {
    pub fn used_arrays(&self) -> Vec<usize> {
        let global = |index| match self.program.arrays[index] {
            Array { storage: Storage::Push, .. } => Global::PushConstants,
            _ => Global::Array(index),
        };
        (0..self.program.arrays.len()).filter(|&index| self.globals.contains_key(&global(index))).collect()
    }

    fn global(&mut self, global: Global, declare: impl FnOnce(&mut Self) -> Id) -> Id {
        if !self.globals.contains_key(&global) {
            let id = declare(self);
            self.globals.insert(global, id);
        }
        self.globals[&global]
    }

    /// A private variable starts as `initial`, or else as zero.
    fn declare(&mut self, class: StorageClass, ty: Id, initial: Option<Id>) -> Id {
        let pointer = self.module.intern(Op::TypePointer, None, operands![class, ty]);
        let mut operands = operands![class];
        if class == StorageClass::Private {
            operands.push(initial.unwrap_or_else(|| self.module.intern(Op::ConstantNull, Some(ty), Vec::new())).into());
        }
        self.module.global(Op::Variable, Some(pointer), operands)
    }

    pub fn variable(&mut self, index: usize) -> Id {
        self.global(Global::Variable(index), |writer| {
            let ty = writer.scalar(writer.program.variables[index]);
            writer.declare(StorageClass::Private, ty, None)
        })
    }

    /// Reads a built-in word, or one of three.
    pub fn built_in(&mut self, built_in: BuiltIn, axis: Option<u32>) -> Id {
        let ty = self.vector(WORD, if axis.is_some() { 3 } else { 1 });
        let variable = self.global(Global::BuiltIn(built_in), |writer| {
            let variable = writer.declare(StorageClass::Input, ty, None);
            writer.module.decorate(operands![variable, Decoration::BuiltIn, built_in]);
            variable
        });
        let value = self.typed(Op::Load, ty, operands![variable]);
        axis.map_or(value, |axis| self.value(Op::CompositeExtract, WORD, operands![value, axis]))
    }

    fn array_type(&mut self, array: &Array) -> Id {
        self.capabilities.extend(narrow_access(array));
        let element = self.vector(array.ty, array.components);
        let length = self.word(self.program.elements(array));
        let ty = self.module.global(Op::TypeArray, None, operands![element, length]);
        if !matches!(class(array.storage), StorageClass::Private | StorageClass::Workgroup) {
            self.module.decorate(operands![ty, Decoration::ArrayStride, array.stride()]);
        }
        ty
    }

    /// A block of arrays, each with its offset.
    fn declare_block(&mut self, class: StorageClass, members: &[(&Array, u32)]) -> Id {
        let types = members.iter().map(|(array, _)| self.array_type(array).into()).collect();
        let block = self.module.global(Op::TypeStruct, None, types);
        self.module.decorate(operands![block, Decoration::Block]);
        for (member, (array, offset)) in (0u32..).zip(members) {
            let mut decorate =
                |operands| self.module.decorations.push(Instruction::plain(Op::MemberDecorate, operands));
            decorate(operands![block, member, Decoration::Offset, *offset]);
            if array.storage == Storage::Input {
                decorate(operands![block, member, Decoration::NonWritable]);
            }
        }
        self.declare(class, block, None)
    }

    fn declare_array(&mut self, index: usize) -> Id {
        let array = &self.program.arrays[index];
        let class = class(array.storage);
        if matches!(class, StorageClass::Private | StorageClass::Workgroup) {
            let ty = self.array_type(array);
            let initial = (array.storage == Storage::Table).then(|| self.table(array, ty));
            return self.declare(class, ty, initial);
        }
        let variable = self.declare_block(class, &[(array, 0)]);
        self.module.decorate(operands![variable, Decoration::DescriptorSet, 0]);
        self.module.decorate(operands![variable, Decoration::Binding, index as u32]);
        variable
    }

    fn table(&mut self, array: &Array, ty: Id) -> Id {
        let vector = self.vector(array.ty, array.components);
        let element = |bits: &[u64]| match bits.iter().map(|&bits| self.constant(array.ty, bits).into()).collect() {
            components if array.components > 1 => {
                self.module.intern(Op::ConstantComposite, Some(vector), components).into()
            }
            mut components => components.remove(0),
        };
        let elements = array.contents.chunks(array.components as usize).map(element).collect();
        self.module.global(Op::ConstantComposite, Some(ty), elements)
    }

    /// The variable that holds an array, and the member that it is, if the variable is a block.
    fn home(&mut self, index: usize) -> (Id, Option<u32>) {
        let program = self.program;
        let storage = program.arrays[index].storage;
        if storage != Storage::Push {
            let is_block = matches!(class(storage), StorageClass::StorageBuffer | StorageClass::Uniform);
            return (self.global(Global::Array(index), |writer| writer.declare_array(index)), is_block.then_some(0));
        }
        let pushed = (0..program.arrays.len()).filter(|&other| program.arrays[other].storage == storage);
        let members: Vec<_> =
            pushed.clone().map(|other| (&program.arrays[other], program.push_offset(other))).collect();
        let block = self.global(Global::PushConstants, |writer| writer.declare_block(class(storage), &members));
        (block, Some(pushed.filter(|&other| other < index).count() as u32))
    }

    /// Points to an element, in the slice of `owner` or else in the invocation's own.
    pub fn element(&mut self, array: usize, index: Id, owner: Option<Id>) -> Id {
        let Array { storage, ty, components, length, .. } = self.program.arrays[array];
        let mut index = self.with_word(Op::BitwiseAnd, index, length - 1);
        if storage.is_sliced() {
            let owner = owner.unwrap_or_else(|| self.own_slice(storage));
            let start = self.with_word(Op::IMul, owner, length);
            index = self.value(Op::IAdd, WORD, operands![start, index]);
        }
        let (variable, member) = self.home(array);
        let path = [Some(variable), member.map(|member| self.word(member)), Some(index)];
        let element = self.vector(ty, components);
        let pointer = self.module.intern(Op::TypePointer, None, operands![class(storage), element]);
        self.typed(Op::AccessChain, pointer, path.into_iter().flatten().map(Into::into).collect())
    }

    fn own_slice(&mut self, storage: Storage) -> Id {
        let local = self.built_in(BuiltIn::LocalInvocationIndex, None);
        if storage == Storage::Shared || self.program.workgroups == 1 {
            return local;
        }
        let group = self.built_in(BuiltIn::WorkgroupId, Some(0));
        let first = self.with_word(Op::IMul, group, self.program.group_invocations());
        self.value(Op::IAdd, WORD, operands![first, local])
    }

    pub fn load(&mut self, array: usize, pointer: Id, component: u32) -> Id {
        let Array { ty, components, .. } = self.program.arrays[array];
        let vector = self.vector(ty, components);
        let element = self.typed(Op::Load, vector, operands![pointer]);
        if components == 1 { element } else { self.value(Op::CompositeExtract, ty, operands![element, component]) }
    }

    pub fn store(&mut self, array: usize, index: Id, components: &[Id]) {
        let Array { storage, ty, .. } = self.program.arrays[array];
        let is_seen = storage == Storage::Output && matches!(ty, Type::Float(_));
        let components: Vec<_> = components.iter().map(|&id| if is_seen { self.one_nan(ty, id) } else { id }).collect();
        let (pointer, value) = (self.element(array, index, None), self.gather(ty, &components));
        self.plain(Op::Store, operands![pointer, value]);
    }

    pub fn clear_shared_memory(&mut self) {
        for index in self.used_arrays() {
            let Array { storage: Storage::Shared, ty, components, length, .. } = self.program.arrays[index] else {
                continue;
            };
            let zeros = vec![self.constant(ty, 0); components as usize];
            for element in 0..length {
                let element = self.word(element);
                self.store(index, element, &zeros);
            }
        }
    }
}
