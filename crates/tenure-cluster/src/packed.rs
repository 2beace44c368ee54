//! Objects that stay in memory for long, compressed. Those of one kind are much alike, so one serves as the dictionary.

use std::cell::RefCell;
use std::sync::Arc;

use serde_json::value::RawValue;
use zstd::bulk::Compressor;
use zstd::dict::DecoderDictionary;
use zstd::zstd_safe::DCtx;

/// A dictionary takes about 100 KiB, so this much of a list stays as it is.
const PLAIN_BYTES: usize = 256 << 10;
const LONGEST_DICTIONARY: usize = 16 << 10;
const PAGE_BYTES: usize = 1 << 20;
const LEVEL: i32 = -1;

#[derive(Clone)]
pub(crate) enum Packed {
    Plain(Box<RawValue>),
    Compressed { bytes: Box<[u8]>, length: usize, dictionary: Arc<DecoderDictionary<'static>> },
}

impl Packed {
    pub fn json(&self) -> Box<RawValue> {
        match self {
            Self::Plain(json) => json.clone(),
            Self::Compressed { bytes, length, dictionary } => {
                thread_local!(static CONTEXT: RefCell<DCtx<'static>> = RefCell::default());
                let mut text = Vec::with_capacity(*length);
                let unpacked = CONTEXT
                    .with_borrow_mut(|it| it.decompress_using_ddict(&mut text, bytes, dictionary.as_ddict()));
                // A failure gives `null`, which every reader reports as a malformed object.
                let text = unpacked.ok().and_then(|_| String::from_utf8(text).ok());
                text.and_then(|text| RawValue::from_string(text).ok()).unwrap_or_default()
            }
        }
    }
}

/// How many of these objects make a page that is small once it is unpacked. That is at least one, if there are any.
pub(crate) fn page_length<'p>(objects: impl Iterator<Item = &'p Packed>) -> usize {
    let mut bytes = 0;
    let has_room = |packed: &&Packed| {
        let before = bytes;
        bytes += match packed {
            Packed::Plain(json) => json.get().len(),
            Packed::Compressed { length, .. } => *length,
        };
        before < PAGE_BYTES
    };
    objects.take_while(has_room).count()
}

/// Packs the objects of one list.
#[derive(Default)]
pub(crate) struct Packer {
    bytes_seen: usize,
    trained: Option<(Compressor<'static>, Arc<DecoderDictionary<'static>>)>,
}

impl Packer {
    pub fn pack(&mut self, json: Box<RawValue>) -> Packed {
        let text = json.get().as_bytes();
        self.bytes_seen = self.bytes_seen.saturating_add(text.len());
        if self.trained.is_none() && self.bytes_seen > PLAIN_BYTES {
            let sample = &text[..text.len().min(LONGEST_DICTIONARY)];
            let compressor = Compressor::with_dictionary(LEVEL, sample).ok();
            self.trained = compressor.map(|it| (it, Arc::new(DecoderDictionary::copy(sample))));
        }
        let compressed = self.trained.as_mut().and_then(|(compressor, dictionary)| {
            // A copy, since shrinking the buffer in place may keep all of it allocated.
            let bytes = compressor.compress(text).ok()?.as_slice().into();
            Some(Packed::Compressed { bytes, length: text.len(), dictionary: dictionary.clone() })
        });
        compressed.unwrap_or(Packed::Plain(json))
    }
}

#[test]
fn a_long_list_takes_a_fraction_of_its_size_and_reads_back_the_same() {
    let (mut packer, mut held, mut size) = (Packer::default(), 0, 0);
    let data = Vec::from_iter((0..100_u32).map(|number| number.pow(4)));
    for number in 0..5000 {
        let json =
            serde_json::value::to_raw_value(&serde_json::json!({"name": number, "data": data})).unwrap();
        let packed = packer.pack(json.clone());
        assert_eq!(packed.json().get(), json.get());
        size += json.get().len();
        held += if let Packed::Compressed { bytes, .. } = packed { bytes.len() } else { json.get().len() };
    }
    assert!(held * 4 < size, "{held} of {size}");
}
