quoin_add_command(quoin::scene)
