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
    (16, "IQ2_XXS", 256, 66),
    (17, "IQ2_XS", 256, 74),
    (18, "IQ3_XXS", 256, 98),
    (19, "IQ1_S", 256, 50),
    (20, "IQ4_NL", 32, 18),
    (21, "IQ3_S", 256, 110),
    (22, "IQ2_S", 256, 82),
    (23, "IQ4_XS", 256, 136),
    (24, "I8", 1, 1),
    (25, "I16", 1, 2),
    (26, "I32", 1, 4),
    (27, "I64", 1, 8),
    (28, "F64", 1, 8),
    (29, "IQ1_M", 256, 56),
    (30, "BF16", 1, 2),
    (34, "TQ1_0", 256, 54),
    (35, "TQ2_0", 256, 66),
    (39, "MXFP4", 32, 17),
    (40, "NVFP4", 64, 36),
    (41, "Q1_0", 128, 18),
    (42, "Q2_0", 64, 18),
];

/// What ggml rounds activations to. No file's weights have them, but a report can name them.
const UNSUPPORTED: &[(u32, &str)] = &[(9, "Q8_1"), (15, "Q8_K")];

pub fn name(id: u32) -> String {
    let sized = SIZED.iter().map(|&(id, name, ..)| (id, name));
    let known = sized.chain(UNSUPPORTED.iter().copied()).find(|&(known, _)| known == id);
    known.map_or_else(|| format!("#{id}"), |(_, name)| name.into())
}

/// The values and the bytes in one block, where we know them.
pub fn block(id: u32) -> Option<(usize, usize)> {
    SIZED.iter().find(|sized| sized.0 == id).map(|&(_, _, len, bytes)| (len, bytes))
}
