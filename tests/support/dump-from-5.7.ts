// In the form that 5.7's `mysqldump --all-databases` writes, with each thing in it that MySQL 8 or a group refuses.
const table = (name: string, body: string, engine = "InnoDB") => `--
-- Table structure for table \`${name}\`
--

DROP TABLE IF EXISTS \`${name}\`;
CREATE TABLE \`${name}\` (
  ${body}
) ENGINE=${engine} DEFAULT CHARSET=utf8;
`;

const database = (name: string) => `--
-- Current Database: \`${name}\`
--

CREATE DATABASE /*!32312 IF NOT EXISTS*/ \`${name}\` /*!40100 DEFAULT CHARACTER SET latin1 */;

USE \`${name}\`;
`;

const head = `-- MySQL dump 10.13  Distrib 5.7.35-38, for Linux (x86_64)
--
-- Host: localhost    Database: 
-- ------------------------------------------------------
-- Server version	5.7.35-38-log

/*!40101 SET NAMES utf8 */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
SET @@SESSION.SQL_LOG_BIN= 0;

${database("mysql")}
${table("user", "`Host` char(60) NOT NULL", "MyISAM")}
${database("shop")}
${table("legacy", "`id` int(11) NOT NULL,\n  PRIMARY KEY (`id`)", "MyISAM")}
INSERT INTO \`legacy\` VALUES (1);
${table("keyless", "`word` varchar(10) DEFAULT NULL,\n  `raw` blob")}
INSERT INTO \`keyless\` VALUES ('A',NULL),('ÿ',_binary '`;

const tail = `\\0\\n');
/*!50003 SET sql_mode              = 'STRICT_TRANS_TABLES,NO_AUTO_CREATE_USER,NO_ENGINE_SUBSTITUTION' */ ;
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=\`root\`@\`localhost\`*/ /*!50003 TRIGGER shout BEFORE INSERT ON keyless FOR EACH ROW SET NEW.word = UPPER(NEW.word) */;;
DELIMITER ;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=\`root\`@\`localhost\` SQL SECURITY DEFINER */
/*!50001 VIEW \`summary\` AS select group_concat(word) AS words, hex(max(raw)) AS raw, (select count(0) from legacy) AS n from keyless */;

--
-- GTID state at the end of the backup 
--

SET @@GLOBAL.GTID_PURGED='3e11fa47-71ca-11e1-9e33-c80aa9429562:1-23';

-- Dump completed on 2021-09-01  3:00:01
`;

export const dumpFrom57 = Buffer.concat([Buffer.from(head), Buffer.of(0xff), Buffer.from(tail)]);
