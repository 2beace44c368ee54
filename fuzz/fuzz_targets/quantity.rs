//! Any text as a quantity.

#![no_main]

use tenure_core::drift::Quantity;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some(quantity) = Quantity::parse(text) else { return };
    // A float reads the forms that have no unit.
    if let Ok(float) = text.trim().parse::<f64>() {
        let error = (quantity.in_units() - float).abs();
        assert!(error <= 1.1e-9 + float.abs() * 1e-12, "{quantity:?} is not {float}");
    }
});
