//! Keel's C front end.

mod options;

pub use options::{
    Input, MacroDump, MacroOption, Options, PositionIndependence, Standard, Visibility,
};
