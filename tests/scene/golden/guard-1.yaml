entities:
  body: {Health: [10, 90], Target: spear, children: {spear: }}
