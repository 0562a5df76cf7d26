ALTER TABLE `sessions` ADD `hibernation` text;--> statement-breakpoint
ALTER TABLE `sessions` ADD `woken_from` text;--> statement-breakpoint
ALTER TABLE `sessions` ADD `output_start` integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE `sessions` ADD `env` text;--> statement-breakpoint
ALTER TABLE `sessions` ADD `withheld_env` text;--> statement-breakpoint
ALTER TABLE `sessions` ADD `autopilot` text;--> statement-breakpoint
ALTER TABLE `sessions` ADD `budget` text;