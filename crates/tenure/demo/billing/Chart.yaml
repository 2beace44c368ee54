apiVersion: v2
name: billing
version: 2.3.0
