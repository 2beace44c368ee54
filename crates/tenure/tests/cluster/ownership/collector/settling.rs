//! Telling when the garbage collector has caught up.

use tenure_lab::{Session, eventually};

use crate::ownership::objects::{Manifest, cluster_role, config_map, owner};

/// Returns once the collector has dealt with every earlier change to a ConfigMap or a ClusterRole.
///
/// It learns of each kind's changes in order, and works through one queue. So when it has collected a
/// chain of both kinds that was made after those changes, it has been through them too.
pub fn catch_up(admin: &Session) {
    let name = |link| format!("{}-marker-{link}", admin.namespace);
    let top = admin.create(&cluster_role(&name(0)));
    let links = [cluster_role(&name(1)), config_map(&name(2)), config_map(&name(3))];
    let last = links.into_iter().fold(top.clone(), |above, link| admin.create(&link.under(owner(&above))));
    admin.delete(&top);
    eventually("the collector to delete the markers", || (!admin.has(&last)).then_some(()));
}

/// What `observe` gives once it stays the same while the collector catches up.
pub fn settled<T: PartialEq>(admin: &Session, mut observe: impl FnMut() -> T) -> T {
    eventually("the collector to settle", || {
        let before = observe();
        catch_up(admin);
        (observe() == before).then_some(before)
    })
}
