entities:
  grub: {Name: null, Enemy: {speed: 52, bite: 5, sight: 170}, Body: [4.5, 0xf0486e], Health: [1, 1]}
