"""Broad classes of words. They let the classifier treat a word that it was never trained on like its neighbours."""

CLASSES = {
    "other": "he she they his her their him people everyone nobody someone sister brother friend mom mum mother dad "
    "father parent wife husband partner boss manager colleague coworker uncle aunt cousin niece nephew grandma "
    "grandpa grandmother grandfather neighbor neighbour roommate flatmate landlord landlady teacher coach driver "
    "girlfriend boyfriend toddler baby teenager cat dog 他 她 他们 她们 朋友 同事 老板 领导 室友 邻居 房东 老师 班主任 "
    "司机 教练 姐姐 妹妹 哥哥 弟弟 我哥 我姐 我弟 我妹 表哥 表姐 爸 妈 我爸 我妈 爸爸 妈妈 婆婆 老婆 老公 对象 男朋友 "
    "女朋友 闺蜜 舅舅 叔叔 阿姨 奶奶 爷爷 外婆 外公 别人 大家 人家",
    "client": "user customer client visitor 用户 客户 顾客 对方 访客 学生",
    "health": "allergic alergic allergy intolerant intolerance vegan vegetarian veggie pescatarian keto diabetic "
    "diabetes asthma arthritis gluten lactose dairy phobia injury celiac coeliac halal kosher pregnant breastfeeding "
    "epilepsy migraine vertigo gout ibs adhd autistic dyslexic dyslexia deaf blind colourblind colorblind wheelchair "
    "pacemaker claustrophobic carsick seasick sober medication meds insulin warfarin eczema hives cholesterol "
    "disability disabled knee 过敏 忌口 吃素 素食 素食者 糖尿病 高血压 低血糖 血糖 血压 尿酸 哮喘 痛风 清真 回民 怀孕 "
    "哺乳期 乳糖 麸质 晕车 晕船 晕机 恐高 色盲 色弱 轮椅 胃病 肠胃 心脏 心脏病 膝盖 腿脚 控糖 癫痫 恐惧症 吃药 戒酒",
    "food": "meat pork beef lamb chicken fish seafood shellfish shrimp prawn egg nut peanut sesame soy wheat milk "
    "cheese sugar salt spicy onion garlic mushroom cilantro coriander alcohol booze caffeine 肉 猪肉 牛肉 羊肉 鸡肉 鱼 "
    "虾 海鲜 鸡蛋 坚果 花生 牛奶 糖 盐 辣 辣椒 葱 姜 蒜 香菜 香菇 内脏 酒 油腻 生冷 甜食",
    "consume": "eat drink wear watch listen fly drive ride 吃 喝 穿 坐 住 碰 沾",
    "format": "emoji emoticon markdown bullet table list heading header title bold italic caps lowercase uppercase "
    "paragraph sentence word link url citation cite source reference footnote acronym abbreviation hashtag comma "
    "semicolon dash exclamation punctuation spelling grammar format json csv text unit decimal digit bracket "
    "comment variable docstring example summary tldr intro recap conclusion explanation step reasoning pronoun "
    "adjective adverb wording style tone pinyin 表情 表情符号 表情包 表格 列表 格式 标题 加粗 语气 "
    "链接 段落 标点 感叹号 "
    "省略号 引号 括号 破折号 序号 缩写 单位 小数 数字 日期 注释 变量 例子 举例 总结 结论 步骤 来源 出处 引用 原文 拼音 "
    "繁体 简体 大写 小写 文本 开头 结尾 风格 形容词 成语 字",
    "padding": "jargon slang disclaimer caveat warning fluff filler waffle preamble pleasantry greeting greet "
    "apology apologise apologize flatter flattery compliment praise lecture preach moralise moralize hedge pun "
    "sarcasm metaphor analogy cliche buzzword swear profanity spoiler opinion upsell ads sugarcoat patronise "
    "patronize condescending repeat restate assume invent speculate politics religion 术语 废话 客套 客套话 套话 寒暄 "
    "道歉 免责 官腔 鸡汤 说教 大道理 马屁 脏话 剧透 广告 推销 敬语 重复 复述 反问 编造 瞎编 瞎猜 政治 宗教 隐私 擅自",
    "manner": "simple simply plain blunt direct honest polite friendly professional neutral gentle strict clear "
    "clearly slowly objective chatty cheerful dramatic enthusiastic technical serious respectful accurate "
    "简单 直接 通俗 易懂 礼貌 友好 专业 中立 客观 温柔 严格 严厉 清晰 准确 幽默 口语化 委婉 耐心 真实",
    "consult": "ask confirm verify warn notify flag approval permission correct clarify suggest recommend "
    "recommendation suggestion advice 问 询问 确认 核对 核实 通知 纠正 指出 注明 标注 标出 告知 推荐 建议 引导",
    "touch": "touch edit modify delete rename rewrite share reveal disclose store contact discuss 动 删 删除 修改 改动 "
    "泄露 透露 提 提及 讨论 联系 打电话 安排",
    "less": "less fewer enough cut lay spare ease dial lose minimal 少 少点 少来 免 省 省略 减少",
    "amenity": "parking balcony pool lift elevator wifi breakfast warranty invoice receipt refundable waterproof "
    "offline nonstop layover subscription stairs accessible compatible fit deadline 电梯 停车位 阳台 早餐 发票 专票 "
    "防水 离线 直飞 转机 换乘 包邮 兼容 支持 无障碍 正品 二手 截止 到货 送到",
    "past": "was were had did didnt wasnt been yesterday ago last said told went got took made saw came gave found "
    "felt thought knew ran spent paid bought lost won met kept left heard slept 昨天 昨晚 去年 以前 上次 小时候 上周 "
    "前几天 刚 过 花了 终于 总算",
    "lately": "today tonight lately recently weekend finally currently 今天 最近 周末 今晚 这几天 今年",
    "guess": "think guess reckon suppose maybe probably apparently seem feel believe wonder 觉得 感觉 好像 可能 估计 "
    "肯定 听说 据说 以为 看来 知道",
    "be": "is are am s re m",
    "the": "the this that these those",
    "before": "before after until till first 之前 以前 先 前 后 提前",
    "do": "play set turn open send find search look check order buy book call start read translate summarise "
    "summarize calculate draft create describe define name pause roll flip compare solve draw lock "
    "查 查查 查下 找 翻译 介绍 打开 看看 讲讲 说说 算 列出 请问 帮忙",
    "job": "convert move copy resize compress zip unzip export import upload download archive merge split replace "
    "fix migrate restart reboot deploy rebuild regenerate refund close scan crop extract parse scrape fetch sync print "
    "email transcribe tag assign invite install uninstall upgrade refactor disable enable revoke purge encrypt publish "
    "转成 转换 转为 移到 移动 复制 压缩 解压 导出 导入 上传 下载 归档 合并 拆分 替换 修复 迁移 重启 部署 扫描 "
    "提取 同步 打印 重命名 改名 清理 清空 升级 卸载 重构 群发 遍历",
    "item": "file folder directory photo image picture video pdf spreadsheet sheet row column record entry page slide "
    "attachment document doc repo branch server database account subscriber employee member inbox "
    "文件 文件夹 目录 照片 图片 视频 文档 附件 记录 页面 仓库 分支 服务器 数据库 账号 员工 成员 名单",
    "feel": "glad happy excited great awesome amazing fun nice cool wonderful proud thrilled grateful thankful lucky "
    "beautiful inspiring incredible fantastic joy hope dream passion journey wow congrats luck support heart life "
    "moment memory smile sad tough scary special rewarding relaxing peaceful motivated positive strong together "
    "adventure 开心 高兴 不错 棒 加油 梦想 快乐 幸福 心情 难过 感动 美好 努力 相信 哈哈 放松 有趣 有意思 期待 感谢 "
    "鼓励 坚持 担心 紧张 压力 灰心 放弃 生活 享受 治愈",
    "self": "yourself myself ourselves 自己",
    "already": "already 已经 已",
}
