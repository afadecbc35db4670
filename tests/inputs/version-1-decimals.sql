-- What version 1 made of a file with decimals.
BEGIN TRANSACTION;
CREATE TABLE "f" (
    "ISN" INTEGER NOT NULL,
    "k" TEXT NOT NULL,
    "v" TEXT,
    PRIMARY KEY ("ISN", "k")
) WITHOUT ROWID;
INSERT INTO "f" VALUES(1,'2.50','1.10');
INSERT INTO "f" VALUES(2,'2.5','1.10');
INSERT INTO "f" VALUES(3,'3.00','1.10');
CREATE TABLE "f_m" (
    "ISN" INTEGER NOT NULL,
    "k" TEXT NOT NULL,
    "m_INDEX" INTEGER NOT NULL,
    "m" TEXT,
    PRIMARY KEY ("ISN", "k", "m_INDEX")
) WITHOUT ROWID;
INSERT INTO "f_m" VALUES(1,'2.50',1,'old');
INSERT INTO "f_m" VALUES(2,'2.5',1,'old');
INSERT INTO "f_m" VALUES(3,'3.00',1,'old');
CREATE TABLE "target_adapter_positions" (
    "owner" TEXT NOT NULL,
    "target" TEXT,
    "position" TEXT,
    "phase" TEXT,
    "statements" INTEGER,
    PRIMARY KEY ("owner")
);
INSERT INTO "target_adapter_positions" VALUES('version-1:1','Test','version-1:1:4','loading',0);
CREATE TABLE "target_adapter_tables" (
    "id" TEXT NOT NULL,
    "claim" TEXT,
    PRIMARY KEY ("id")
);
INSERT INTO "target_adapter_tables" VALUES('efb6e49d0ba32cd265c55f6a8f7f470e','{"id":"efb6e49d0ba32cd265c55f6a8f7f470e","owner":"version-1:1","source":"Employees","file":"f","stem":"f","tables":[{"path":[],"name":"f","is_made":true,"columns":[[["ISN"],"ISN"],[["k"],"k"],[["v"],"v"]],"made_columns":["ISN","k","v"]},{"path":["m",0],"name":"f_m","is_made":true,"columns":[[["ISN"],"ISN"],[["k"],"k"],[["m",1],"m_INDEX"],[["m",0],"m"]],"made_columns":["ISN","k","m","m_INDEX"]}],"is_dropped":false}');
COMMIT;
