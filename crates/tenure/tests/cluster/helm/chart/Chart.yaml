apiVersion: v2
name: sample
description: What the Helm tests install.
version: 1.2.3
appVersion: "4.5"
dependencies: [{name: cache, version: 0.1.0, condition: extras}]
