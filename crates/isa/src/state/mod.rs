//! Command packets, indirect state and surface formats.
//!
//! Each packet is a struct with the manual's field names, made from one row of a generation's table. `pack` refuses a
//! value that does not fit, and `unpack` refuses a reserved value or a set bit that the table does not list.
//! A `u64` field is an address or offset in bytes, which must be aligned as its bit position implies.
//!
//! ```
//! use tepui_isa::state::{Pipeline, PipelineSelect};
//!
//! let select = PipelineSelect { pipeline_selection: Pipeline::Gpgpu, mask_bits: 3, ..Default::default() };
//! assert_eq!(select.pack(), Ok([0x6904_0302]));
//! ```

mod format;
mod gen9;
mod layout;
mod values;

pub use format::{Channel, Format, Numeric, Usage};
pub use gen9::*;
pub use layout::{StateError, packet_length, packet_opcode};
pub use values::*;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_stay_in_place_and_other_fields_shift() {
        let vfe = MediaVfeState {
            per_thread_scratch_space: 3,
            scratch_space_base_pointer: 0x1_7fe4_0000,
            ..Default::default()
        };
        let words = vfe.pack().unwrap();
        assert_eq!(words[..3], [0x7000_0007, 0x7fe4_0003, 1]);
        assert_eq!(MediaVfeState::unpack(&words), Ok(vfe));
    }

    #[test]
    fn staged_packets_and_arrays_round_trip() {
        let constant = Constant { read_lengths: [0, 0, 1, 2], buffers: [0, 0, 0x20, 0x5_0000_0040], mocs: 0 };
        let words = constant.pack(Stage::Ps).unwrap();
        assert_eq!(words, [0x7817_0009, 0, 0x2_0001, 0, 0, 0, 0, 0x20, 0, 0x40, 5]);
        assert_eq!(Constant::stage(packet_opcode(words[0])), Some(Stage::Ps));
        assert_eq!(packet_length(words[0]), 11);
        assert_eq!(Constant::unpack(&words), Ok(constant));
    }

    #[test]
    fn signed_fields_keep_their_sign() {
        let sampler = SamplerState { texture_lod_bias: -256, ..Default::default() };
        assert_eq!(SamplerState::unpack(&sampler.pack().unwrap()), Ok(sampler));
    }

    #[test]
    fn errors_name_the_packet_and_field() {
        let wide = Vs { dispatch_grf_start: 32, ..Default::default() }.pack().unwrap_err();
        assert_eq!(wide, StateError::Unfit { packet: "3DSTATE_VS", field: "dispatch_grf_start" });
        assert!(Vs { kernel_start_pointer: 32, ..Default::default() }.pack().is_err());
        let reserved = Te::unpack(&[0x781c_0002, 3 << 4, 0, 0]).unwrap_err();
        assert_eq!(reserved, StateError::Reserved { packet: "3DSTATE_TE", field: "domain" });
        let unknown = Te::unpack(&[0x781c_0002, 1 << 30, 0, 0]).unwrap_err();
        assert_eq!(unknown, StateError::UnknownBit { packet: "3DSTATE_TE", dword: 1, bit: 30 });
    }

    #[test]
    fn formats_place_their_channels() {
        let [red, _, blue, alpha] = Format::B8G8R8X8_UNORM.channels();
        assert_eq!((red, blue, alpha.bits), (Channel { start: 16, bits: 8 }, Channel { start: 0, bits: 8 }, 0));
        assert_eq!(Format::B8G8R8X8_UNORM.bytes(), 4);
        assert!(Format::R32_UINT.allows(Usage::READ) && !Format::R8G8B8A8_UNORM.allows(Usage::READ));
    }
}
