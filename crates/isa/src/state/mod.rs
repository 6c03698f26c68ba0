//! Command packets, indirect state and surface formats.
//!
//! Each packet is a struct with the manual's field names, made from one row of a table. `pack` refuses a value that
//! does not fit or that the target has no field for, and `unpack` a reserved value or a set bit that the table does not list.
//! A `u64` field is an address or offset in bytes, which must be aligned as its bit position implies.
//!
//! ```
//! use tepui_isa::Target;
//! use tepui_isa::state::{Pipeline, PipelineSelect};
//!
//! let select = PipelineSelect { pipeline_selection: Pipeline::Gpgpu, mask_bits: 3, ..Default::default() };
//! assert_eq!(select.pack(Target::Skl).as_deref(), Ok(&[0x6904_0302][..]));
//! assert_eq!(select.pack(Target::Bdw).as_deref(), Ok(&[0x6904_0002][..]));
//! ```

mod describe;
mod format;
mod layout;
mod rows;
mod tables;
mod values;

pub use describe::describe;
pub use format::{Channel, Format, Numeric, Usage};
pub use layout::{StateError, Words, packet_length, packet_opcode};
pub use tables::*;
pub use values::*;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Target::{Bdw, Skl, Tgl};

    #[test]
    fn addresses_stay_in_place_and_other_fields_shift() {
        let vfe = MediaVfeState {
            per_thread_scratch_space: 3,
            scratch_space_base_pointer: 0x1_7fe4_0000,
            ..Default::default()
        };
        let words = vfe.pack(Skl).unwrap();
        assert_eq!(words[..3], [0x7000_0007, 0x7fe4_0003, 1]);
        assert_eq!(MediaVfeState::unpack(Skl, &words), Ok(vfe));
    }

    #[test]
    fn staged_packets_and_arrays_round_trip() {
        let constant = Constant { read_lengths: [0, 0, 1, 2], buffers: [0, 0, 0x20, 0x5_0000_0040], mocs: 0 };
        let words = constant.pack(Skl, Stage::Ps).unwrap();
        assert_eq!(*words, [0x7817_0009, 0, 0x2_0001, 0, 0, 0, 0, 0x20, 0, 0x40, 5]);
        assert_eq!(Constant::stage(packet_opcode(words[0])), Some(Stage::Ps));
        assert_eq!(packet_length(words[0]), 11);
        assert_eq!(Constant::unpack(Skl, &words), Ok(constant));
    }

    #[test]
    fn signed_fields_keep_their_sign() {
        let sampler = SamplerState { texture_lod_bias: -256, ..Default::default() };
        assert_eq!(SamplerState::unpack(Skl, &sampler.pack(Skl).unwrap()), Ok(sampler));
    }

    #[test]
    fn errors_name_the_packet_and_field() {
        let wide = Vs { dispatch_grf_start: 32, ..Default::default() }.pack(Skl).unwrap_err();
        assert_eq!(wide, StateError::Unfit { packet: "3DSTATE_VS", field: "dispatch_grf_start" });
        assert!(Vs { kernel_start_pointer: 32, ..Default::default() }.pack(Skl).is_err());
        let reserved = Te::unpack(Skl, &[0x781c_0002, 3 << 4, 0, 0]).unwrap_err();
        assert_eq!(reserved, StateError::Reserved { packet: "3DSTATE_TE", field: "domain" });
        let unknown = Te::unpack(Skl, &[0x781c_0002, 1 << 30, 0, 0]).unwrap_err();
        assert_eq!(unknown, StateError::UnknownBit { packet: "3DSTATE_TE", dword: 1, bit: 30 });
    }

    #[test]
    fn fields_and_lengths_follow_the_target() {
        let gs = Gs { maximum_number_of_threads: 251, ..Default::default() };
        assert_eq!((gs.pack(Bdw).unwrap()[7], gs.pack(Skl).unwrap()[8]), (251 << 24, 251));
        let headers = [Bdw, Skl, Tgl].map(|target| StateBaseAddress::default().pack(target).unwrap()[0]);
        assert_eq!(headers, [0x6101_000e, 0x6101_0011, 0x6101_0014]);
        assert_eq!(
            ConstantAll::default().pack(Skl),
            Err(StateError::NoPacket { packet: ConstantAll::NAME, target: Skl })
        );
    }

    #[test]
    fn a_field_that_the_target_lacks_is_refused_or_implied() {
        let extra = PsExtra { computes_stencil: true, ..Default::default() };
        assert!(matches!(extra.pack(Bdw), Err(StateError::NoField { field: "computes_stencil", .. })));
        assert!(PsExtra::unpack(Bdw, &extra.pack(Skl).unwrap()).is_err());
        let read = PsExtra::unpack(Bdw, &extra.pack_available(Bdw).unwrap());
        assert_eq!(read, Ok(PsExtra { pulls_bary: true, ..Default::default() }));
    }

    #[test]
    fn formats_place_their_channels() {
        let [red, _, blue, alpha] = Format::B8G8R8X8_UNORM.channels();
        assert_eq!((red, blue, alpha.bits), (Channel { start: 16, bits: 8 }, Channel { start: 0, bits: 8 }, 0));
        assert_eq!(Format::B8G8R8X8_UNORM.bytes(), 4);
        let readable = |format: Format| [Bdw, Skl, Tgl].map(|target| format.allows(target, Usage::READ));
        assert_eq!(readable(Format::R32_UINT), [true; 3]);
        assert_eq!(readable(Format::R16_SINT), [false, true, true]);
        assert_eq!(readable(Format::R8G8B8A8_UNORM), [false, false, true]);
    }
}
