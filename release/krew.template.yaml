apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: tenure
spec:
  version: "@TAG@"
  homepage: "@REPOSITORY_URL@"
  shortDescription: Find drift and who wrote each field
  description: |
    Compares a cluster with its manifests, and names each field that changed
    and who wrote it. Also tells what owns an object, why it is unhealthy, and
    what goes if you delete it. These answers need only get and list rights.
  platforms:
    - selector:
        matchLabels: {os: linux, arch: amd64}
      uri: "@REPOSITORY_URL@/releases/download/@TAG@/tenure-@TAG@-x86_64-unknown-linux-musl.tar.gz"
      sha256: "@SHA256:x86_64-unknown-linux-musl.tar.gz@"
      bin: tenure
    - selector:
        matchLabels: {os: linux, arch: arm64}
      uri: "@REPOSITORY_URL@/releases/download/@TAG@/tenure-@TAG@-aarch64-unknown-linux-musl.tar.gz"
      sha256: "@SHA256:aarch64-unknown-linux-musl.tar.gz@"
      bin: tenure
    - selector:
        matchLabels: {os: darwin, arch: amd64}
      uri: "@REPOSITORY_URL@/releases/download/@TAG@/tenure-@TAG@-x86_64-apple-darwin.tar.gz"
      sha256: "@SHA256:x86_64-apple-darwin.tar.gz@"
      bin: tenure
    - selector:
        matchLabels: {os: darwin, arch: arm64}
      uri: "@REPOSITORY_URL@/releases/download/@TAG@/tenure-@TAG@-aarch64-apple-darwin.tar.gz"
      sha256: "@SHA256:aarch64-apple-darwin.tar.gz@"
      bin: tenure
    - selector:
        matchLabels: {os: windows, arch: amd64}
      uri: "@REPOSITORY_URL@/releases/download/@TAG@/tenure-@TAG@-x86_64-pc-windows-gnu.zip"
      sha256: "@SHA256:x86_64-pc-windows-gnu.zip@"
      bin: tenure.exe
