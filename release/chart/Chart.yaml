apiVersion: v2
name: tenure
description: Tenure's server and drift guard
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
