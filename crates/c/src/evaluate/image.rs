//! Evaluates the initializer of a static object into bytes and addresses. Memory is spent only on
//! the pages that an item touches.

use std::collections::BTreeMap;

use keel_ir::{ByteOrder, Chunk};

use crate::ast::{Address, ExprId, ExprKind, Image, InitItem, Initializer};
use crate::builder::TreeBuilder;
use crate::diagnostics::Result;
use crate::types::{BitField, Type};

const PAGE_BYTES: u64 = 4096;

struct Canvas {
    size: u64,
    byte_order: ByteOrder,
    /// By offset.
    pages: BTreeMap<u64, Vec<u8>>,
    addresses: BTreeMap<u64, Address>,
}

impl Canvas {
    /// The bytes from `offset` to the end of its page.
    fn page_from(&mut self, offset: u64) -> &mut [u8] {
        let start = offset - offset % PAGE_BYTES;
        let page = self
            .pages
            .entry(start)
            .or_insert_with(|| vec![0; (self.size - start).min(PAGE_BYTES) as usize]);
        &mut page[(offset - start) as usize..]
    }

    fn write(&mut self, mut offset: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let page = self.page_from(offset);
            let length = page.len().min(bytes.len());
            page[..length].copy_from_slice(&bytes[..length]);
            (offset, bytes) = (offset + length as u64, &bytes[length..]);
        }
    }

    fn write_number(&mut self, offset: u64, bits: u128, bytes: usize) {
        match self.byte_order {
            ByteOrder::Little => self.write(offset, &bits.to_le_bytes()[..bytes]),
            ByteOrder::Big => self.write(offset, &bits.to_be_bytes()[size_of::<u128>() - bytes..]),
        }
    }

    fn write_bit_field(&mut self, offset: u64, field: BitField, value: u128) {
        for (byte, to, from) in field.places() {
            let byte = &mut self.page_from(offset + byte)[0];
            *byte = *byte & !(1 << to) | ((value >> from) as u8 & 1) << to;
        }
    }

    fn clear(&mut self, offset: u64, size: u64) {
        let end = offset + size;
        for (&start, page) in self.pages.range_mut(offset - offset % PAGE_BYTES..end) {
            let length = page.len();
            page[(offset.saturating_sub(start) as usize).min(length)
                ..((end - start) as usize).min(length)]
                .fill(0);
        }
        self.addresses.extract_if(offset..end, |_, _| true).for_each(drop);
    }
}

impl TreeBuilder<'_> {
    pub fn image(&mut self, ty: Type, initializer: &Initializer) -> Result<Image> {
        let least = self.types().size(ty) + initializer.flexible_bytes;
        let size =
            initializer.items.iter().fold(least, |size, item| size.max(item.offset + item.size));
        let byte_order = self.session.target.byte_order;
        let mut canvas =
            Canvas { size, byte_order, pages: BTreeMap::new(), addresses: BTreeMap::new() };
        self.paint_items(&mut canvas, 0, &initializer.items, initializer.overlaps)?;
        let pages =
            canvas.pages.into_iter().filter(|(_, bytes)| bytes.iter().any(|&byte| byte != 0));
        let chunks = pages.map(|(offset, bytes)| Chunk { offset, bytes }).collect();
        Ok(Image { size, chunks, addresses: canvas.addresses.into_iter().collect() })
    }

    fn paint_items(
        &mut self,
        canvas: &mut Canvas,
        base: u64,
        items: &[InitItem],
        overlaps: bool,
    ) -> Result<()> {
        for &item in items {
            let item = InitItem { offset: base + item.offset, ..item };
            if overlaps && item.bits.is_none() {
                canvas.clear(item.offset, item.size);
            }
            if let Some(value) = item.value
                && !self.paint(canvas, item, value)?
            {
                return Err(self.session.error(
                    self.extent(value),
                    "the initializer of a static object is not constant",
                ));
            }
        }
        Ok(())
    }

    /// Returns whether the value is constant.
    fn paint(&mut self, canvas: &mut Canvas, item: InitItem, value: ExprId) -> Result<bool> {
        let value = self.refold(value);
        let offset = item.offset;
        if let Some(bits) = self.unit.constant(value) {
            match item.bits {
                Some(field) => canvas.write_bit_field(offset, field, bits),
                None => canvas.write_number(offset, bits, self.ir_type(value).bytes() as usize),
            }
            return Ok(true);
        }
        if let Some(address) = self.static_address(value).filter(|_| item.bits.is_none()) {
            canvas.addresses.insert(offset, address);
            return Ok(true);
        }
        match self.kind(value) {
            ExprKind::String(string) => {
                canvas.write(offset, &self.unit.strings[string].bytes[..item.size as usize])
            }
            ExprKind::Reinterpret(inner) => return self.paint(canvas, item, inner),
            ExprKind::Compose(parts) => {
                let parts = self.unit.expr_lists[parts].to_vec();
                let size = item.size / parts.len() as u64;
                let lane = |(index, part)| InitItem {
                    offset: index * size,
                    size,
                    bits: None,
                    value: Some(part),
                };
                self.paint_items(
                    canvas,
                    offset,
                    &(0..).zip(parts).map(lane).collect::<Vec<_>>(),
                    false,
                )?;
            }
            ExprKind::CompoundLiteral(_, id) => {
                let items = self.unit.initializers[id].items.clone();
                self.paint_items(canvas, offset, &items, self.unit.initializers[id].overlaps)?;
            }
            ExprKind::Global(id) => {
                let Some(image) =
                    self.fixed_image(id, true).filter(|image| image.size <= item.size)
                else {
                    return Ok(false);
                };
                image
                    .chunks
                    .iter()
                    .for_each(|chunk| canvas.write(offset + chunk.offset, &chunk.bytes));
                canvas
                    .addresses
                    .extend(image.addresses.iter().map(|&(at, address)| (offset + at, address)));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
