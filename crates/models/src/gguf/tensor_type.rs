//! What a ggml type id stands for.

/// Single numbers, and the library's block formats: id, name, and the values and bytes in a block.
const SIZED: &[(u32, &str, usize, usize)] = &[
    (0, "F32", 1, 4),
    (1, "F16", 1, 2),
    (2, "Q4_0", 32, 18),
    (3, "Q4_1", 32, 20),
    (6, "Q5_0", 32, 22),
    (7, "Q5_1", 32, 24),
    (8, "Q8_0", 32, 34),
    (10, "Q2_K", 256, 84),
    (11, "Q3_K", 256, 110),
    (12, "Q4_K", 256, 144),
    (13, "Q5_K", 256, 176),
    (14, "Q6_K", 256, 210),
    (20, "IQ4_NL", 32, 18),
    (23, "IQ4_XS", 256, 136),
    (24, "I8", 1, 1),
    (25, "I16", 1, 2),
    (26, "I32", 1, 4),
    (27, "I64", 1, 8),
    (28, "F64", 1, 8),
    (30, "BF16", 1, 2),
    (39, "MXFP4", 32, 17),
];

/// Block formats that the library lacks, so that a report can name them.
const UNSUPPORTED: &[(u32, &str)] = &[
    (9, "Q8_1"),
    (15, "Q8_K"),
    (16, "IQ2_XXS"),
    (17, "IQ2_XS"),
    (18, "IQ3_XXS"),
    (19, "IQ1_S"),
    (21, "IQ3_S"),
    (22, "IQ2_S"),
    (29, "IQ1_M"),
    (34, "TQ1_0"),
    (35, "TQ2_0"),
    (40, "NVFP4"),
    (41, "Q1_0"),
];

pub fn name(id: u32) -> String {
    let sized = SIZED.iter().map(|&(id, name, ..)| (id, name));
    let known = sized.chain(UNSUPPORTED.iter().copied()).find(|&(known, _)| known == id);
    known.map_or_else(|| format!("#{id}"), |(_, name)| name.into())
}

/// The values and the bytes in one block, where we know them.
pub fn block(id: u32) -> Option<(usize, usize)> {
    SIZED.iter().find(|sized| sized.0 == id).map(|&(_, _, len, bytes)| (len, bytes))
}
