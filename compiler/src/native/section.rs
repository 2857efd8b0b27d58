//! Writing an image with a native section.

use hakmem_core::bytecode::{
    ArrayRecord, ConstantArray, Image, NATIVE_ALIGNMENT, NativeEntry, NativeHeader, Record,
    Section, seal,
};
use hakmem_core::codegen::ahead_of_time::Translation;

/// The records of the arrays and their data, moved where necessary so that each array is as aligned
/// as its elements. Generated code relies on that.
fn align_arrays(image: Image<'_>, data_offset: usize) -> (Vec<u8>, Vec<u8>) {
    let (mut records, mut data) = (Vec::new(), image.section(Section::Data).to_vec());
    for (index, mut record) in (0..).zip(image.records::<ArrayRecord>(Section::Arrays)) {
        if let Some(ConstantArray::Packed(kind, elements)) = image.array(index)
            && let Some(size) = kind.packed_size()
            && !(data_offset + record.start as usize).is_multiple_of(size)
        {
            data.resize((data_offset + data.len()).next_multiple_of(size) - data_offset, 0);
            record.start = data.len() as u32;
            data.extend(elements);
        }
        record.write(&mut records);
    }
    (records, data)
}

/// Returns `image` with a native section in place of any that it has.
pub fn write_image(
    image: Image<'_>,
    mut header: NativeHeader,
    entries: &[NativeEntry],
    translation: &Translation,
    code: &[u8],
) -> Vec<u8> {
    let mut sections = Section::ALL.map(|section| (section, image.section(section).to_vec()));
    let find_index =
        |section| Section::ALL.iter().position(|&it| it == section).expect("a section");
    let [arrays, data, native] = [Section::Arrays, Section::Data, Section::Native].map(find_index);
    let write_prefix = |sections: &[(Section, Vec<u8>)], end: usize| {
        let mut bytes = Vec::new();
        image.header().write_with_directory(|it| sections[find_index(it)].1.len(), &mut bytes);
        bytes.extend(sections[..end].iter().flat_map(|(_, contents)| contents));
        bytes
    };

    // A placeholder gives the directory its final size.
    sections[native].1 = vec![0];
    (sections[arrays].1, sections[data].1) =
        align_arrays(image, write_prefix(&sections, data).len());
    // Padding the data aligns the native section's tables.
    let unpadded_start = write_prefix(&sections, native).len();
    let start = unpadded_start.next_multiple_of(align_of::<NativeHeader>());
    let data_len = sections[data].1.len() + start - unpadded_start;
    sections[data].1.resize(data_len, 0);
    let start = write_prefix(&sections, native).len();

    let (mut entries, mut tables) = (entries.to_vec(), Vec::new());
    entries.sort_by_key(|entry| entry.position);
    entries.into_iter().for_each(|entry| entry.write(&mut tables));
    translation.exits.iter().for_each(|(exit, _)| exit.write(&mut tables));
    if header.validated_len != 0 {
        translation.exits.iter().for_each(|(_, slots)| slots.write(&mut tables));
    }
    let code_offset =
        (start + NativeHeader::SIZE + tables.len()).next_multiple_of(NATIVE_ALIGNMENT) - start;
    header.code_offset = code_offset as u32;

    let section = &mut sections[native].1;
    section.clear();
    header.write(section);
    section.extend(tables);
    section.resize(code_offset, 0);
    section.extend(code);

    let mut bytes = write_prefix(&sections, sections.len());
    seal(&mut bytes);
    bytes
}
