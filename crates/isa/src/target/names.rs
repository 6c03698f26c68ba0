//! The names and PCI ids by which people know their GPUs. The ids are those that Mesa lists.

use alloc::string::String;
use core::str::FromStr;

use super::Target;

/// GPUs that are sold under one name.
struct Family {
    names: &'static [&'static str],
    product: &'static str,
    /// None for the Atom parts, whose rules for 64-bit types and for `mul` are stricter.
    target: Option<Target>,
    pci_ids: &'static [u16],
}

const FAMILIES: &[Family] = &[
    Family {
        names: &["bdw"],
        product: "Broadwell",
        target: Some(Target::Bdw),
        pci_ids: &[
            0x1602, 0x1606, 0x160a, 0x160b, 0x160d, 0x160e, 0x1612, 0x1616, 0x161a, 0x161b, 0x161d, 0x161e, 0x1622,
            0x1626, 0x162a, 0x162b, 0x162d, 0x162e,
        ],
    },
    Family {
        names: &["skl"],
        product: "Skylake",
        target: Some(Target::Skl),
        pci_ids: &[
            0x1902, 0x1906, 0x190a, 0x190b, 0x190e, 0x1912, 0x1913, 0x1915, 0x1916, 0x1917, 0x191a, 0x191b, 0x191d,
            0x191e, 0x1921, 0x1923, 0x1926, 0x1927, 0x192a, 0x192b, 0x192d, 0x1932, 0x193a, 0x193b, 0x193d,
        ],
    },
    Family {
        names: &["kbl", "aml"],
        product: "Kaby Lake",
        target: Some(Target::Skl),
        pci_ids: &[
            0x5902, 0x5906, 0x5908, 0x590a, 0x590b, 0x590e, 0x5912, 0x5913, 0x5915, 0x5916, 0x5917, 0x591a, 0x591b,
            0x591c, 0x591d, 0x591e, 0x5921, 0x5923, 0x5926, 0x5927, 0x593b, 0x87c0,
        ],
    },
    Family {
        names: &["cfl", "whl", "cml"],
        product: "Coffee Lake",
        target: Some(Target::Skl),
        pci_ids: &[
            0x3e90, 0x3e91, 0x3e92, 0x3e93, 0x3e94, 0x3e96, 0x3e98, 0x3e99, 0x3e9a, 0x3e9b, 0x3e9c, 0x3ea0, 0x3ea1,
            0x3ea2, 0x3ea3, 0x3ea4, 0x3ea5, 0x3ea6, 0x3ea7, 0x3ea8, 0x3ea9, 0x87ca, 0x9b21, 0x9b41, 0x9ba0, 0x9ba2,
            0x9ba4, 0x9ba5, 0x9ba8, 0x9baa, 0x9bab, 0x9bac, 0x9bc0, 0x9bc2, 0x9bc4, 0x9bc5, 0x9bc6, 0x9bc8, 0x9bca,
            0x9bcb, 0x9bcc, 0x9be6, 0x9bf6,
        ],
    },
    Family {
        names: &["tgl"],
        product: "Tiger Lake",
        target: Some(Target::Tgl),
        pci_ids: &[0x9a40, 0x9a49, 0x9a59, 0x9a60, 0x9a68, 0x9a70, 0x9a78, 0x9ac0, 0x9ac9, 0x9ad9, 0x9af8],
    },
    Family {
        names: &["rkl"],
        product: "Rocket Lake",
        target: Some(Target::Tgl),
        pci_ids: &[0x4c8a, 0x4c8b, 0x4c8c, 0x4c90, 0x4c9a],
    },
    Family {
        names: &["adl"],
        product: "Alder Lake",
        target: Some(Target::Tgl),
        pci_ids: &[
            0x4626, 0x4628, 0x462a, 0x4680, 0x4682, 0x4688, 0x468a, 0x468b, 0x4690, 0x4692, 0x4693, 0x46a0, 0x46a1,
            0x46a2, 0x46a3, 0x46a6, 0x46a8, 0x46aa, 0x46b0, 0x46b1, 0x46b2, 0x46b3, 0x46c0, 0x46c1, 0x46c2, 0x46c3,
            0x46d0, 0x46d1, 0x46d2, 0x46d3, 0x46d4,
        ],
    },
    Family {
        names: &["rpl"],
        product: "Raptor Lake",
        target: Some(Target::Tgl),
        pci_ids: &[
            0xa720, 0xa721, 0xa780, 0xa781, 0xa782, 0xa783, 0xa788, 0xa789, 0xa78a, 0xa78b, 0xa7a0, 0xa7a1, 0xa7a8,
            0xa7a9, 0xa7aa, 0xa7ab, 0xa7ac, 0xa7ad,
        ],
    },
    Family {
        names: &["dg1"],
        product: "DG1",
        target: Some(Target::Tgl),
        pci_ids: &[0x4905, 0x4906, 0x4907, 0x4908, 0x4909],
    },
    Family { names: &["chv", "bsw"], product: "Cherryview", target: None, pci_ids: &[0x22b0, 0x22b1, 0x22b2, 0x22b3] },
    Family {
        names: &["bxt", "apl"],
        product: "Broxton",
        target: None,
        pci_ids: &[0x0a84, 0x1a84, 0x1a85, 0x5a84, 0x5a85],
    },
    Family { names: &["glk"], product: "Gemini Lake", target: None, pci_ids: &[0x3184, 0x3185] },
];

/// A name that is no target's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UnknownTarget {
    #[error("{0} is not supported: it has stricter rules than the other GPUs of its generation")]
    Stricter(&'static str),
    #[error(
        "`{0}` is not a supported GPU; the targets are bdw, skl and tgl, and `tepui targets` lists their other names"
    )]
    Other(String),
}

impl Target {
    /// The products that it covers, each with the names that [`FromStr`] takes for it.
    pub fn products(self) -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
        FAMILIES.iter().filter(move |family| family.target == Some(self)).map(|family| (family.product, family.names))
    }
}

/// Takes any name of a GPU of the generation, or its PCI id as `0x1912` or `8086:1912`.
impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(text: &str) -> Result<Self, UnknownTarget> {
        let name = text.to_ascii_lowercase();
        let digits = name.strip_prefix("8086:").or(name.strip_prefix("0x")).unwrap_or(&name);
        let id = u16::from_str_radix(digits, 16).ok();
        let is_named =
            |family: &&Family| family.names.contains(&&*name) || id.is_some_and(|id| family.pci_ids.contains(&id));
        let family = FAMILIES.iter().find(is_named).ok_or_else(|| UnknownTarget::Other(text.into()))?;
        family.target.ok_or(UnknownTarget::Stricter(family.product))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_ids_find_their_generation() {
        for (name, target) in
            [("KBL", Target::Skl), ("0x3E92", Target::Skl), ("8086:46a6", Target::Tgl), ("1616", Target::Bdw)]
        {
            assert_eq!(name.parse(), Ok(target));
        }
        Target::ALL.iter().for_each(|&target| assert_eq!(target.name().parse(), Ok(target)));
        assert_eq!("0x3185".parse::<Target>(), Err(UnknownTarget::Stricter("Gemini Lake")));
        assert_eq!("icl".parse::<Target>(), Err(UnknownTarget::Other("icl".into())));
    }
}
