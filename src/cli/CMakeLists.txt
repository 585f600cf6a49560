quoin_add_command(quoin::lua quoin::scene)
