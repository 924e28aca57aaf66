-- The folder of the account that an agent was given, or empty for the default account.
ALTER TABLE agents ADD COLUMN account TEXT NOT NULL DEFAULT '';
