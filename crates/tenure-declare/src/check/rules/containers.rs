//! Rules about one container.

use super::Hits;
use super::pods::{containers, image_tag};
use crate::check::declared::Declared;
use crate::check::object::Object;

pub(super) fn unnamed<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    containers(object)
        .filter(|container| container.value.is_object())
        .filter(|container| container.value["name"].is_null() || container.value["name"] == "")
        .map(|container| (container, "the container has no name".to_owned()))
        .collect()
}

pub(super) fn command_is_flag<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    containers(object)
        .map(|container| container.get("command"))
        .filter(|command| command.value[0].as_str().is_some_and(|word| word.starts_with('-')))
        .map(|command| (command, "the command starts with a flag, not with a program".to_owned()))
        .collect()
}

pub(super) fn unpinned_image<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    let images = containers(object).map(|container| container.get("image"));
    images
        .filter(|image| !image.text().is_empty() && !image.text().contains('@'))
        .filter_map(|image| {
            let message = match image_tag(image.text()) {
                None => format!("the image `{}` has no tag", image.text()),
                Some("latest") => format!("the image `{}` may change at any time", image.text()),
                Some(_) => return None,
            };
            Some((image, message))
        })
        .collect()
}

pub(super) fn privileged<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    containers(object)
        .map(|container| container.get("securityContext.privileged"))
        .filter(|privileged| *privileged.value == true)
        .map(|privileged| (privileged, "the container has full access to its node".to_owned()))
        .collect()
}
