//! Very deep and very wide graphs end, and overflow no stack.

use tenure_core::ownership::{End, Unrestricted};
use tenure_core::questions::{impact, tree, why};

use crate::cluster::Cluster;
use crate::objects::*;

const SIZE: usize = 10_000;

fn numbered(index: usize) -> Draft {
    CONFIG_MAP.at("a", &index.to_string())
}

/// An object named 0, with `SIZE` descendants.
fn cluster(owner_of: impl Fn(usize) -> usize) -> Cluster {
    let cluster = Cluster::of([&numbered(0)]);
    (1..=SIZE).for_each(|index| cluster.put(&numbered(index).controlled_by(&numbered(owner_of(index)))));
    cluster
}

#[test]
fn a_chain_of_ten_thousand_is_cut_upwards_and_whole_downwards() {
    let cluster = cluster(|index| index - 1);
    let inquiry = &mut cluster.inquiry(&Unrestricted);
    let why = why(inquiry, &numbered(SIZE).id);
    assert_eq!((why.chain.len(), why.end), (17, End::Truncated));
    assert_eq!(tree(inquiry, &numbered(0).id).nodes.last().unwrap().depth, SIZE);
    assert_eq!(impact(inquiry, &numbered(0).id).deleted.len(), SIZE);
}

#[test]
fn an_owner_of_ten_thousand_has_them_all() {
    let cluster = cluster(|_| 0);
    let inquiry = &mut cluster.inquiry(&Unrestricted);
    assert_eq!(inquiry.view.children(&numbered(0).id).found.unwrap().objects.len(), SIZE);
    assert_eq!(tree(inquiry, &numbered(0).id).nodes.len(), SIZE);
    assert_eq!(impact(inquiry, &numbered(0).id).deleted.len(), SIZE);
}
