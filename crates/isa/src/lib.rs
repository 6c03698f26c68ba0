//! What Intel's GPUs read: instructions, messages, state packets and their rules.
