- topology: t
  cluster_default: true
  tree:
    switches:
      - {switch: top, children: s1}
      - switch: s1
        nodes: &all n[01-02]
- topology: b
  block: {blocks: [{block: b1, nodes: *all}]}
