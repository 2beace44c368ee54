apiVersion: v2
name: small
description: What `cargo xtask bench releases` installs.
version: 1.0.0
